"""A float that a calculation rounded to a short number is never taken for that number."""

import sys
from itertools import product

import pytest
from flint import arb, ctx, fmpq

from headproof.checks import verify
from headproof.checks.exact import reals
from headproof.checks.functions.loading import load
from headproof.checks.functions.proving import prove_clause
from headproof.checks.functions.reading import Reading
from headproof.theory import Property, Status
from headproof.theory.terms import Op, ordered
from headproof.theory.terms.balls import rounded_ball

HEADER = """
import json, math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple
import numpy as np, torch
from scipy.special import expit, softmax
from headproof.theory import Relation
def claim(k): return Relation(k, "<=", 1)
"""
# Each way gives `relation` a number, by the expression in braces.
WAYS = {
    "global": "K = {}\nrelation = lambda p: claim(K + 0 * p[0])",
    "default": "def relation(p, k={}): return claim(k + 0 * p[0])",
    "keyword": "def relation(p, *, k={}): return claim(k + 0 * p[0])",
    "dict": "D = dict(a=0.25, k={})\nrelation = lambda p: claim(D['k'] + 0 * p[0])",
    "array": "A = np.array([{}, 0.25])\nrelation = lambda p: claim(A[0] + 0 * p[0])",
    "appended": "L = []\nL.append({})\nrelation = lambda p: claim(L[0] + 0 * p[0])",
    "passed on": "K = {}\nJ = K\ndef relation(p, k=J): return claim(k + 0 * p[0])",
    "loop": "for k in [0.25, {}]:\n    relation = lambda p, k=k: claim(k + 0 * p[0])",
    "factory": "def make(k): return lambda p: claim(k + 0 * p[0])\nrelation = make({})",
    "local": "def make():\n    k = {}\n    return lambda p: claim(k + 0 * p[0])\nrelation = make()",
    "partial": "def f(p, k): return claim(k + 0 * p[0])\nrelation = partial(f, k={})",
    "by place": "def f(k, p): return claim(k + 0 * p[0])\nrelation = partial(f, {})",
    "dataclass": "@dataclass\nclass C:\n    k: float\nS = C({})\n"
    "relation = lambda p: claim(S.k + 0 * p[0])",
    "slots": "@dataclass(slots=True)\nclass C:\n    k: float\nS = C(k={})\n"
    "relation = lambda p: claim(S.k + 0 * p[0])",
    "named tuple": "class C(NamedTuple):\n    k: float\nS = C({})\n"
    "relation = lambda p: claim(S.k + 0 * p[0])",
    "alias": "def make(k): return lambda p: claim(k + 0 * p[0])\n[relation] = map(make, [{}])",
    "setattr": "class C:\n    k = 1.0\nS = C()\nsetattr(S, 'k', {})\n"
    "relation = lambda p: claim(S.k + 0 * p[0])",
    "buffer": "class C(torch.nn.Module):\n    def __init__(self):\n        super().__init__()\n"
    "        self.register_buffer('k', torch.tensor({}).double())\n"
    "S = C()\nrelation = lambda p: claim(S.k.item() + 0 * p[0])",
    "bare module": "S = torch.nn.Module()\nS.register_buffer('k', torch.tensor({}).double())\n"
    "relation = lambda p: claim(S.k.item() + 0 * p[0])",
    "parameters": "S = torch.nn.ParameterDict(dict(k=torch.tensor({}).double()))\n"
    "relation = lambda p: claim(S['k'].item() + 0 * p[0])",
    "object": "class C:\n    def __init__(self, x): self.k = x\n"
    "    def __call__(self, p): return claim(self.k + 0 * p[0])\nrelation = C({})",
    "class": "class C:\n    k = {}\n"
    "    def __call__(self, p): return claim(self.k + 0 * p[0])\nrelation = C()",
}
# Floats give 0 or 1 for each, and that is not its value.
ROUNDED = [
    "np.exp(-800)",
    "math.tanh(20)",
    "float(expit(50))",
    "softmax([40.0, 0.0])[0]",
    "(np.array([1.0]) - 1e-20)[0]",
    "(np.array([1e-200]) * 1e-200).item()",
    "torch.sigmoid(torch.tensor(50.0)).item()",
    "sum([1.0, 1e-20])",
    "1 - 1e-20",
]
EXACT = ["0.5", "1 - 0.5", "float(np.ones(3)[0] / 2)", "json.loads('0.5')", "max(0.5, -1)"]


def stated(source, folder):
    (folder / "mine.py").write_text(HEADER + source + "\n")
    return Property("mine", "", load(f"{folder / 'mine.py'}:relation"))


def readings(source, folder):
    """The number in exact evaluation, and whether the trace holds an enclosure."""
    reading = Reading(stated(source, folder))
    exact = reading.exactly({"p": [fmpq(1, 2), fmpq(1, 2)]}, 64).left.item()
    assert reading.trace.reason is None
    terms = ordered(reading.trace.formula.trace().sides)
    return exact, any(term.op is Op.ROUNDED for term in terms)


@pytest.mark.parametrize("number", ROUNDED)
@pytest.mark.parametrize("way", WAYS)
def test_a_rounded_number_is_not_read_as_it_looks(way, number, tmp_path):
    exact, is_enclosed = readings(WAYS[way].format(number), tmp_path)
    assert not (isinstance(exact, fmpq) and exact in (0, 1))
    assert is_enclosed or way == "global"  # Some globals are worked out again, exactly.


# Floats are wrong in more than the last digits of each.
INACCURATE = {
    "1 / (1 - 0.99999)": lambda: arb(100000),
    "1 / (1 - 0.999999999999)": lambda: arb(10**12),
    "math.log(1 + 1e-12)": lambda: arb("1e-12").log1p(),
    "(np.exp(1e-11) - 1) / 3": lambda: arb("1e-11").expm1() / 3,
    "(1 - 0.999999999999) ** 0.3": lambda: arb(10) ** arb("-3.6"),
    "(np.pi + 1e-12 - np.pi) * 1e12": lambda: arb(1),
    "(1 + 1e-17 - 1) * 1e17": lambda: arb(1),
    "1 / torch.log(torch.tensor(2.0)).item()": lambda: 1 / arb.const_log2(),
    "np.cos(np.pi / 2) ** 2": lambda: arb(0),
    "np.abs(np.sin(np.pi * np.arange(3)))[2]": lambda: arb(0),
    "(1 - torch.tensor(0.999)).item()": lambda: arb("0.001"),
    "torch.tensor(2.0).log().bfloat16().item()": arb.const_log2,
    "torch.tensor(-5.0).exp().half().item()": lambda: arb(-5).exp(),
    "torch.tensor(1 - 1e-4).half().item()": lambda: arb("0.9999"),
    "float(np.float16(1) / np.float16(3))": lambda: arb(1) / 3,
    "1 / (1 - np.array([0.9999999])).item()": lambda: arb(10**7),
}
SEEN = [way for way, code in WAYS.items() if "torch" not in code and way not in ("alias", "global")]


@pytest.mark.parametrize(
    ("way", "number"),
    [
        *product(SEEN, INACCURATE),
        # The steps are not seen here, so the enclosure covers only an error as large as float32's.
        ("alias", "1 / (1 - 0.99999)"),
        ("alias", "1 / torch.log(torch.tensor(2.0)).item()"),
    ],
)
def test_an_enclosure_covers_the_error_of_its_calculation(way, number, tmp_path):
    terms = ordered(Reading(stated(WAYS[way].format(number), tmp_path)).trace.formula.trace().sides)
    [enclosure] = [term.detail for term in terms if term.op is Op.ROUNDED]
    with ctx.workprec(256):
        assert rounded_ball(enclosure).contains(INACCURATE[number]())


@pytest.mark.parametrize("number", INACCURATE)
@pytest.mark.parametrize(
    "source",
    [*(WAYS[way] for way in ("global", "default", "array")), "relation = lambda p: claim({})"],
)
def test_exact_evaluation_covers_the_error_of_a_calculation(source, number, tmp_path):
    reading = Reading(stated(source.format(number), tmp_path))
    with ctx.workprec(256):
        found = reading.exactly({"p": [fmpq(1, 2), fmpq(1, 2)]}, 256).left.item()
        assert reals.enclosure(found).overlaps(INACCURATE[number]())


@pytest.mark.parametrize(
    "number",
    [
        "1 / 3",
        "math.log(2)",
        "2**0.5",
        "np.pi",
        "np.log2(3)",
        "math.log10(3)",
        "np.sqrt(np.pi) / 2",
    ],
)
@pytest.mark.parametrize("way", ["default", "dict", "array", "factory", "dataclass"])
def test_an_accurate_calculation_has_a_narrow_enclosure(way, number, tmp_path):
    assert readings(WAYS[way].format(number), tmp_path)[0].enclosure.rad() < 1e-11


@pytest.fixture
def other_file(tmp_path):
    yield tmp_path / "their_constants.py"
    del sys.modules["their_constants"]
    sys.modules.pop("their_constants.settings", None)


IMPORTS = {
    "K": "from their_constants import K",
    "J": "from their_constants import K as J",
    "+K": "from their_constants import *",
    "c.K": "import their_constants as c",
}


@pytest.mark.parametrize(
    ("number", "meant"),
    [
        ("1.0", fmpq(1)),
        ("1 / (1 - 0.99999)", fmpq(100000)),
        ("0.5 + 1e-20", None),
        ("math.tanh(30)", None),
    ],
)
@pytest.mark.parametrize("name", IMPORTS)
def test_an_imported_number_is_read_from_its_own_file(name, number, meant, other_file):
    other_file.write_text(f"import math\nK = {number}\n")
    source = f"{IMPORTS[name]}\nrelation = lambda p: claim({name} + 0 * p[0])"
    exact, is_enclosed = readings(source, other_file.parent)
    assert is_enclosed if meant is None else (exact, is_enclosed) == (meant, False)


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ("c.K = math.tanh(30)", "c.K"),
        ("c.K = math.tanh(30)", "c.read()"),
        ("K = math.tanh(30)", "K"),
        ("L[0] = math.tanh(30)", "L[0]"),
        ("vars(c).update(KEEP=1.0)", "c.KEEP"),
        ("KEEP = 1.0\nfrom their_constants import *", "KEEP"),
    ],
)
def test_an_imported_number_that_is_changed_is_in_doubt(change, name, other_file):
    other_file.write_text("K = 1.0\nL = [1.0]\nKEEP = 1 - 1e-20\ndef read(): return K\n")
    source = f"import their_constants as c\nfrom their_constants import K, L\n{change}\n"
    assert readings(f"{source}relation = lambda p: claim({name} + 0 * p[0])", other_file.parent)[1]


@pytest.mark.parametrize("name", ["settings.K", "their_constants.settings.K", "their_constants.K"])
def test_a_package_may_import_itself_in_a_circle(name, other_file):
    package = other_file.with_suffix("")
    package.mkdir()
    (package / "__init__.py").write_text("from . import settings\nfrom .settings import *\n")
    (package / "settings.py").write_text("K = 1.0\n")
    source = "import their_constants\nfrom their_constants import settings\n"
    source += f"relation = lambda p: claim({name} + 0 * p[0])"
    assert readings(source, other_file.parent) == (1, False)


def test_a_definition_may_read_the_import_that_it_replaces(other_file):
    other_file.write_text("K = 1 / 3\n")
    source = "from their_constants import K\nK = K * 1\nrelation = lambda p: claim(K + 0 * p[0])"
    assert readings(source, other_file.parent)[1]


@pytest.mark.parametrize("number", EXACT)
@pytest.mark.parametrize("way", WAYS)
def test_a_typed_number_stays_exact(way, number, tmp_path):
    assert readings(WAYS[way].format(number), tmp_path) == (fmpq(1, 2), False)


@pytest.mark.parametrize(
    "source",
    [
        "K = 1.0\nfor _ in range(2000): K /= 2",
        "def decay(t): return 0.5**t\nK = decay(2000)",
        "D = {'off': 0.0, 'k': math.exp(-800)}\nK = D['k']",
        "K = np.float32(1 - 1e-9)",
        "K = torch.tensor(0.500000001).item()",
        "def scale(x): x /= x.sum()\nA = np.array([1.0, 1e-20])\nscale(A)\nK = A[0]",
        "A = np.ones((2, 2))\nfor row in A: row -= 1e-20\nK = A[0, 0]",
        "from math import tanh as f\nglobals()['K'] = f(30)",
        "globals()['K'] = math.tanh(30)",
        "globals()['K'] = math.tanh(-30)",
        "globals()['K'] = -(0.5 + 1e-20)",
        "A = np.ones(2)\nA -= 1e-20\nK = A[0]",
        "A = np.ones(2)\nA[0] = np.tanh(20)\nK = A[0]",
        "A = np.full(2, -800.0)\nnp.exp(A, out=A)\nK = A[0]",
        "K = torch.softmax(torch.tensor([40.0, 0.0]), 0)[0]",
        "def set_up():\n    global K\n    K = math.exp(-800)\nset_up()",
    ],
)
def test_a_number_that_was_rounded_in_steps_is_an_enclosure(source, tmp_path):
    assert readings(f"{source}\nrelation = lambda p: claim(K + 0 * p[0])", tmp_path)[1]


@pytest.mark.parametrize(
    "source",
    [
        "def make(a):\n    k = 1 - a\n    return lambda p: claim(k + 0 * p[0])\n"
        "other, relation = make(math.log(2)), make(0.5)",
        "def other():\n    K = np.exp(-800)\nK = 0.5\nrelation = lambda p: claim(K + 0 * p[0])",
        "S = torch.nn.Sequential(torch.nn.ReLU())\n"
        "relation = lambda p: claim(S(torch.tensor(p))[0])",
        "def relation(p, k=0.5):\n    k = k + 0 * np.exp(p[0])\n    return claim(k)",
        "KIND = torch.bfloat16\nE = json.loads('0.1')\n"
        "relation = lambda p: claim(5 * E + 0 * p[0])",
        "A = np.array([1, 2, 1]) / 4\nrelation = lambda p: claim(A[1] + 0 * p[0])",
        "for k in np.linspace(0, 0.5, 3): relation = lambda p, k=k: claim(k + 0 * p[0])",
    ],
)
def test_a_calculation_nearby_casts_no_doubt(source, tmp_path):
    assert readings(source, tmp_path) == (fmpq(1, 2), False)


@pytest.mark.parametrize(
    "source",
    [
        "def relation(p, k=1.0): return claim(k + 0 * p[0])",
        "A = np.eye(2)\nprint(A)\nrelation = lambda p: claim(A[0, 0] + A[0, 1] * p[0])",
        "class C(NamedTuple):\n    k: float = 1.0\nS = C()\n"
        "relation = lambda p: claim(S.k + 0 * p[0])",
        "np.seterr()\ndef relation(p, low=-np.inf): return claim(np.clip(p, low, 1)[0] * 2)",
        "for k in np.linspace(0, 1, 3): relation = lambda p, k=k: claim(k + 0 * p[0])",
    ],
)
def test_a_typed_one_stays_exact(source, tmp_path):
    assert readings(source, tmp_path) == (1, False)


# In each, the first number is below the second, and floats make them equal or worse.
@pytest.mark.parametrize(
    ("before", "less", "more"),
    [
        ("", "1 - 1e-20", "1.0"),
        ("", "1 - 1e-20", "1 - 1e-30"),
        ("", "0.0", "1e-400"),
        ("", "2**0.5", "2**0.5 + 1e-20"),
        ("", "1 - 2**-60.5", "1 - 2**-70.5"),
        ("", "min((1 - 1e-20, 1.0))", "max((1 - 1e-20, 1.0))"),
        ("", "9.5", "1 // 0.1"),
        ("", "1 % 0.1", "0.05"),
        ("", "math.fmod(1, 0.1)", "0.05"),
        ("", "int(1 - 1e-20 in (1.0, 2.0))", "1"),
        ("", "0", "float('1e-400')"),
        ("", "0", "math.erfc(30)"),
        ("from scipy.special import ndtr", "ndtr(10)", "ndtr(11)"),
        ("A, B = math.tanh(30), math.tanh(40)", "A", "B"),
        ("Z = np.exp(800)", "1 - 1 / Z", "1"),
        ("S = {math.tanh(30)}", "max(S)", "1"),
        ("S = {math.tanh(30): 0}", "max(S)", "1"),
        ("from collections import deque\nS = deque([np.tanh([30.0])])", "S[0][0]", "1"),
        ("from collections import UserDict\nS = UserDict(k=np.tanh([30]))", "S['k'][0]", "1"),
        ("C = 2.0\nC -= 1e-20", "C", "2"),
        ("S = torch.nn.Module()\nS.register_buffer('k', torch.tensor(70**0.5))", "8.3666", "S.k"),
        ("S = torch.nn.Module()\nS.k = math.tanh(30)", "S.k", "1"),
        ("from enum import Enum\nclass E(Enum):\n    A = math.tanh(30)", "E.A.value", "1"),
        ("class C:\n    k = cached_property(lambda _: math.tanh(30))\nS = C()", "S.k", "1"),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_floats_that_are_equal_by_rounding_are_not_one_number(before, less, more, tmp_path):
    def claim(comparison):
        sides = f"({less}) * p.sum(), '{comparison}', ({more}) * p.sum()"
        return stated(f"{before}\nrelation = lambda p: Relation({sides})", tmp_path)

    assert not prove_clause(Reading(claim(">=")))
    assert verify(claim("<"), examples=1).verdict.status is not Status.REFUTED


def test_typed_floats_that_python_merges_keep_their_own_values(tmp_path):
    source = "relation = lambda p: Relation((1 - 1e-20) * p.sum(), '<', 1.0)"
    assert verify(stated(source, tmp_path), examples=1).verdict.status is Status.PROVED


def test_merged_floats_with_no_room_of_their_own_give_no_proof(tmp_path):
    many = " + ".join(f"{k} * p[0]" for k in range(300))
    source = f"relation = lambda p: Relation((1 - 1e-20) + 0 * ({many}), '>=', 1.0)"
    assert not prove_clause(Reading(stated(source, tmp_path)))
