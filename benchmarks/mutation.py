"""Mutation testing: change one thing in a source file, and see whether some test notices.

    python benchmarks/mutation.py theory/certificates/exact.py -- tests/theory/test_exact.py

Arguments after `--` go to pytest. Nothing on disk is changed: each mutant lives in a forked
process, which imports it in place of the real module. Exits with 1 if any mutant survives.
"""

import argparse
import ast
import copy
import os
import signal
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path

import pytest

SWAPS = {
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
}
PAIRED_NAMES = [("min", "max"), ("any", "all"), ("root_below", "root_above")]
OPPOSITES = {a: b for pair in PAIRED_NAMES for a, b in (pair, pair[::-1])}


@dataclass(frozen=True)
class Mutant:
    path: Path
    label: str
    tree: ast.Module


def changed(node: ast.AST, **fields: object) -> ast.AST:
    twin = copy.copy(node)
    vars(twin).update(fields)
    return twin


def replacements(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Compare(ops=ops):
            for k, op in enumerate(ops):
                for other in SWAPS[type(op)]:
                    yield changed(node, ops=[*ops[:k], other(), *ops[k + 1 :]])
        case ast.BinOp(op=op) | ast.AugAssign(op=op):
            yield from (changed(node, op=other()) for other in SWAPS.get(type(op), ()))
        case ast.BoolOp(op=op, values=values):
            yield changed(node, op=SWAPS[type(op)][0]())
            yield from values
        case ast.UnaryOp(op=ast.Not() | ast.USub(), operand=operand):
            yield operand
        case ast.Call(func=ast.Name(id="abs"), args=[argument]):
            yield argument
        case ast.Call(func=ast.Name(id=name)) if name in OPPOSITES:
            yield changed(node, func=ast.Name(OPPOSITES[name], ast.Load()))
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield ast.Constant(value + 1)
        case ast.Expr(value=ast.Call()) | ast.Raise():
            yield ast.Pass()


def places(node: ast.AST) -> Iterator[tuple[object, object, ast.AST]]:
    """Each node with its container and key. Annotations, `strict=` and `frozen=` are left out."""
    for field, value in ast.iter_fields(node):
        if field in ("annotation", "returns") or getattr(node, "arg", "") in ("strict", "frozen"):
            continue
        for key, child in enumerate(value) if isinstance(value, list) else [(field, value)]:
            if isinstance(child, ast.AST):
                yield (value if isinstance(value, list) else vars(node)), key, child
                yield from places(child)


def mutants(path: Path) -> Iterator[Mutant]:
    """The tree is changed in place, so use each mutant before asking for the next."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    for container, key, node in list(places(tree)):
        for other in replacements(node):
            container[key] = ast.copy_location(other, node)
            before, after = (ast.unparse(each)[:70] for each in (node, other))
            label = f"{path}:{node.lineno}: {before}  ->  {after}"
            yield Mutant(path, label, ast.fix_missing_locations(tree))
            container[key] = node


def passes(tests: list[str], mutant: Mutant | None, seconds: int) -> bool:
    """A mutant that makes the tests hang counts as noticed."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        signal.alarm(seconds)
        if mutant is not None:
            install(mutant)
            with Path(os.devnull).open("w") as nowhere:
                os.dup2(nowhere.fileno(), 1)
                os.dup2(nowhere.fileno(), 2)
        options = ["-xq", "--tb=line", "--assert=plain", "-p", "no:cacheprovider"]
        options += ["-p", "no:unraisableexception"]  # Its garbage collection outlasts quick tests.
        os._exit(int(pytest.main([*options, *tests])))
    finally:
        os._exit(1)


def install(mutant: Mutant) -> None:
    real = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> object:
        if mutant.path.samefile(loader.path):
            return compile(mutant.tree, loader.path, "exec")
        return real(loader, name)

    SourceFileLoader.get_code = get_code


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument(
        "--preload",
        default="numpy,hypothesis,flint,pydantic.type_adapter,pydantic.fields",
        help="libraries to import once",
    )
    parser.add_argument("--only", type=Path, help="earlier output: retry just its survivors")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options, tests = parser.parse_args(sys.argv[1:split]), sys.argv[split + 1 :]
    for library in options.preload.split(","):
        import_module(library)
    files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    loaded = {Path(file).resolve() for file in files if file}
    if early := [str(path) for path in options.sources if path.resolve() in loaded]:
        parser.error(f"--preload imports {', '.join(early)}, so no mutant would be loaded")
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    started = time.monotonic()
    if not passes(tests, None, seconds=0):
        parser.error("the tests fail with no mutation")
    seconds = 10 + int(5 * (time.monotonic() - started))
    earlier = options.only and options.only.read_text(encoding="utf-8")
    tried = survived = 0
    for mutant in (each for path in options.sources for each in mutants(path)):
        if earlier is None or mutant.label.partition(": ")[2] in earlier:
            tried += 1
            if passes(tests, mutant, seconds):
                survived += 1
                print(f"survived {mutant.label}", flush=True)
    print(f"{tried} mutants, {tried - survived} killed, {survived} survived")
    return int(survived > 0)


if __name__ == "__main__":
    sys.exit(main())
