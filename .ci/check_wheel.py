"""Check that the wheel holds every source file, and works away from the checkout.

An editable install hides a package or data file that the build leaves out.
"""

import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYERS = ("theory", "checks", "empirical")
COMMANDS = (
    "theorems split-js impossible-monotone --examples 20",
    "interval --p 0.5,0.3,0.2 --q 0.1,0.1,0.8 --radius 1",
    "refute tv --axiom triangle",
    "audit distilbert/distilgpt2 --windows 4 --length 32 --out results",
)


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def build(scratch):
    """The wheel of the tracked files, as in a clone without links, and the names it should hold."""
    wanted = set()
    for name in run("git", "ls-files", cwd=ROOT).splitlines():
        if (ROOT / name).is_symlink():
            continue
        (scratch / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, scratch / "source" / name)
        folder = name.split("/")[0]
        if folder == "headproof" or folder in LAYERS:
            wanted.add(name if folder == "headproof" else f"headproof/{name}")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", scratch, "source", cwd=scratch)
    return next(scratch.glob("*.whl")), wanted


def install(wheel, scratch):
    """The wheel's program, in an environment that borrows our dependencies but not our source."""
    home = scratch / "environment"
    venv.create(home)
    python = home / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel, cwd=scratch)
    packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return home / "bin" / "headproof"


def main():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        wheel, wanted = build(scratch)
        held = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
        if held != wanted:
            sys.exit(f"the wheel lacks {sorted(wanted - held)} and adds {sorted(held - wanted)}")
        program = install(wheel, scratch)
        for command in COMMANDS:
            run(program, *command.split(), cwd=scratch)
        print(f"The wheel holds all {len(held)} source files, and its commands run.")


if __name__ == "__main__":
    main()
