"""pyproject.toml declares what the source imports, and requirements.txt pins it."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DECLARED = [
    Requirement(each)
    for each in PROJECT["dependencies"] + PROJECT["optional-dependencies"]["adapters"]
]
LOADED_BY_CVXPY, RUN_AS_A_PROGRAM = {"clarabel", "highspy", "scs"}, {"z3-solver"}


def imported_packages():
    folders = (ROOT / name for name in ("theory", "checks", "empirical", "headproof"))
    for path in (path for folder in folders for path in folder.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_the_libraries_that_are_imported_are_those_declared():
    packages = set(imported_packages()) - sys.stdlib_module_names - {"headproof"}
    distributions = packages_distributions()
    imported = {canonicalize_name(distributions[package][0]) for package in packages}
    used = imported | LOADED_BY_CVXPY | RUN_AS_A_PROGRAM
    assert used == {canonicalize_name(each.name) for each in DECLARED}


def test_each_library_has_a_lower_bound_and_a_pin_within_its_range():
    lines = re.findall(r"^([\w.-]+)==(\S+)", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    pins = {canonicalize_name(name): version for name, version in lines}
    for each in DECLARED:
        assert ">=" in {limit.operator for limit in each.specifier}, each
        assert pins[canonicalize_name(each.name)] in each.specifier, each
