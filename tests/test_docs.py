"""The docs' examples run, page by page and top to bottom, on a small random model.

`<!-- file: NAME -->` before a block writes it to a file, and `<!-- not run: WHY -->` skips it.
"""

import re
import shlex
import shutil
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = ROOT / "docs" / "reference.md"
BLOCK = re.compile(r"(?:<!-- (file|not run): ([^\n]*?) -->\n+)?```(\w*)\n(.*?)```", re.DOTALL)
HUB_NAME = re.compile(
    r"(?:openai-community|distilbert|EleutherAI|HuggingFaceTB|google-bert)/[\w.-]+"
)
LINK = re.compile(r"\]\(([^)#:]*)(?:#([^)]*))?\)")


def has_examples(page):
    blocks = BLOCK.findall(page.read_text())
    return any(not mark and language in ("sh", "python") for mark, _, language, _ in blocks)


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    """A model with GPT-2's heads and a vocabulary small enough to be quick."""
    import torch
    from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

    folder = tmp_path_factory.mktemp("model")
    sample = (ROOT / "empirical" / "text" / "sample.txt").read_text()
    tokenizer = AutoTokenizer.from_pretrained("openai-community/gpt2")
    tokenizer = tokenizer.train_new_from_iterator([sample], 2000, show_progress=False)
    ends = dict.fromkeys(("bos_token_id", "eos_token_id"), tokenizer.eos_token_id)
    torch.manual_seed(0)
    config = GPT2Config(vocab_size=len(tokenizer), n_embd=24, initializer_range=0.2, **ends)
    GPT2LMHeadModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture
def localise(stand_in, tmp_path, monkeypatch):
    """Move to a folder with the examples and two texts, and return the rewriting of hub names."""

    def rewrite(text):
        return HUB_NAME.sub(str(stand_in), text)

    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("__*"))
    for path in (tmp_path / "examples").rglob("*.*"):
        path.write_text(rewrite(path.read_text()))
    paragraphs = (ROOT / "empirical" / "text" / "sample.txt").read_text().split("\n\n")
    (tmp_path / "corpus.txt").write_text("\n\n".join(paragraphs))
    (tmp_path / "held-out.txt").write_text("\n\n".join(reversed(paragraphs)))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    return rewrite


@pytest.mark.checkpoint
@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, localise, cli):
    namespace = {"__name__": "example"}
    for place, (mark, name, language, code) in enumerate(BLOCK.findall(localise(page.read_text()))):
        if mark == "file":
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(code)
        elif not mark and language == "python":
            # From a file, as a reader would run it, so that functions have a source.
            script = Path(f"example_{place}.py").resolve()
            script.write_text(code)
            exec(compile(code, script, "exec"), namespace)
        elif not mark and language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("headproof "):
                    done = cli(*shlex.split(line, comments=True)[1:])
                    assert done.status in (0, 1, 3), f"{line}\n{done.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, anchor in LINK.findall(BLOCK.sub("", page.read_text())):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("layer", ["theory", "checks", "empirical", "report"])
def test_the_reference_lists_the_public_names(layer):
    module = import_module(f"headproof.{layer}")
    listed = re.search(rf"^\| `headproof\.{layer}` \|(.*)", REFERENCE.read_text(), re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", listed[1])) == set(module.__all__)
    assert all(getattr(module, name) for name in module.__all__)
