"""Expressions in floats on a fixed set of small inputs, so that false steps are not pursued."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from string import ascii_letters
from typing import Any
from zlib import crc32

import numpy as np

from headproof.theory.proofs.arithmetic import least_length
from headproof.theory.proofs.forms.atoms import Domain, Entry
from headproof.theory.proofs.forms.polynomials import SINK, Atom, Expr, Index, Kind, Number, Signs
from headproof.theory.rows import Floats
from headproof.theory.terms.constants import Enclosure

_COUNT = 160
_LONGEST = 5
_CANCELLED, _LOST = 1e-13, 1e-9
# A root turns a rounding error into a far larger one, and a true goal must not be dropped for it.
_SLACK, _TIES = 2e-6, 4
_FUNCTIONS: dict[Kind, Callable[..., Any]] = {
    Kind.MAGNITUDE: np.abs,
    Kind.GREATER: np.maximum,
    Kind.STEP: lambda x: 1.0 * (x > 0),
    Kind.LOG: np.log,
    Kind.EXP: np.exp,
    Kind.ARCCOS: np.arccos,
    Kind.APPLY: lambda x: np.abs(x - 1.3) + 1 / (1 + x) - 2,
}


class Samples:
    """An array has an axis of samples, then one for each free index in order.

    Every run is padded to one length with copies of its first entry, which sums leave out.
    """

    def __init__(
        self,
        premises: Sequence[tuple[Expr, Signs]],
        names: Mapping[str, str] | None = None,
        of_arrays: bool = True,
    ) -> None:
        """`names` gives some inputs the values that others have.

        Without `of_arrays`, only the premises about plain numbers are met.
        """
        self._of_arrays = of_arrays
        self._premises, self._premises_met, self._names = premises, 0, names or {}
        self._is_met = np.ones(_COUNT, dtype=bool)
        self._is_tied = _mixing(_generator("shared"))[1] == 0
        self._atoms: dict[Atom, Floats] = {}
        self._inputs: dict[Entry, Floats] = {}

    def allow(self, expr: Expr, strict: bool = False) -> bool:
        """Whether no sample has `expr` below 0, and few have it at 0 if `strict`."""
        value, slack = self.values(expr)
        ties = np.count_nonzero(value == 0, axis=1) if strict else 0
        return not (value < -slack).any() and bool(np.count_nonzero(ties) < _TIES)

    def values(self, expr: Expr) -> tuple[Floats, Floats]:
        """[sample, place]: its value, NaN where a premise fails, and how far off that may be."""
        with np.errstate(all="ignore"):
            for premise, signs in self._premises[self._premises_met :]:
                if not self._of_arrays and is_about_arrays(premise):
                    continue
                found = np.sign(self._value(premise, sorted(premise.free))).reshape(_COUNT, -1)
                self._is_met &= np.isin(found, list(signs)).all(axis=1)
            self._premises_met = len(self._premises)
            value, size = (x.reshape(_COUNT, -1) for x in self._sized(expr, sorted(expr.free)))
            return np.where(self._is_met[:, None], value, np.nan), _SLACK * (1 + size)

    def _value(self, expr: Expr, indices: Sequence[Index]) -> Floats:
        return self._sized(expr, indices)[0]

    def _sized(self, expr: Expr, indices: Sequence[Index]) -> tuple[Floats, Floats]:
        """Its value, which is 0 if it cancels down to rounding, and the size of its terms."""
        for atom in expr.atoms[:1]:
            atom.effort.spend((4 + len(expr)) * 2 ** len(indices))
        atoms = {atom: self._aligned(atom, indices) for atom in expr.atoms}
        value = size = np.zeros((_COUNT, *[1] * len(indices)))
        for monomial, c in expr.terms.items():
            powers = (atoms[a] if k == 1 else atoms[a] ** float(k) for a, k in monomial)
            term = math.prod(powers, start=np.asarray(_float(c)))
            value, size = value + term, size + np.abs(term)
        return np.where(np.abs(value) < _CANCELLED * size, 0, value), size

    def _aligned(self, atom: Atom, indices: Sequence[Index]) -> Floats:
        axes = (slice(None) if index in atom.free else None for index in indices)
        return self._of(atom)[(slice(None), *axes)]

    def _of(self, atom: Atom) -> Floats:
        if atom not in self._atoms:
            shape = (_COUNT, *[_LONGEST] * len(atom.free))
            self._atoms[atom] = np.broadcast_to(self._computed(atom, sorted(atom.free)), shape)
        return self._atoms[atom]

    def _computed(self, atom: Atom, free: list[Index]) -> Any:
        if isinstance(atom.label, Enclosure):
            return atom.label.value
        if isinstance(atom.label, Entry):
            array = self._input(atom.label, atom.indices)
            array = array[
                (slice(None), *(0 if at.name == SINK else slice(None) for at in atom.indices))
            ]
            return _contracted([(array, [at for at in atom.indices if at.name != SINK])], free)
        if atom.kind is Kind.LENGTH:
            return _present(str(atom.label)).sum(axis=1)
        if atom.kind is Kind.LARGEST:
            both = sorted([*free, *atom.indices])
            return self._value(atom.body, both).max(axis=1 + both.index(atom.indices[0]))
        if atom.kind is Kind.SPECTRAL:
            both = sorted([*free, *atom.indices])
            counts = [(np.sqrt(_present(at.run)), [at]) for at in atom.indices]
            entries = np.broadcast_to(
                self._value(atom.body, both), (_COUNT, *[_LONGEST] * len(both))
            )
            matrices = _contracted([(entries, both), *counts], [*free, *atom.indices])
            return np.linalg.norm(np.nan_to_num(matrices, posinf=0, neginf=0), 2, (-2, -1))
        if atom.kind is Kind.SUM:
            atom.effort.spend(3 ** (len(free) + len(atom.indices)))
            masks = [(_present(at.run), [at]) for at in atom.indices]
            factors = (
                ([(self._of(a) ** float(k), sorted(a.free)) for a, k in m], c) for m, c in atom.body
            )
            return sum(_float(c) * _contracted([*each, *masks], free) for each, c in factors)
        return _FUNCTIONS[atom.kind](*(self._argument(arg, free) for arg in atom.args))

    def _argument(self, expr: Expr, indices: Sequence[Index]) -> Floats:
        """NaN where a long sum has lost its digits, since a root would magnify what is left."""
        value, size = self._sized(expr, indices)
        is_a_tie = (value.T == 0) & (self._is_tied)
        is_lost = ~is_a_tie.T & (np.abs(value) < _LOST * size)
        return np.where(is_lost, np.nan, value) if len(expr) > 2 else value

    def _input(self, label: Entry, indices: Sequence[Index]) -> Floats:
        """Inputs share a part, so that some samples have equal, near or uniform rows."""
        if label not in self._inputs:
            shape, column = (_COUNT, *[_LONGEST] * len(indices)), (_COUNT, *[1] * len(indices))
            name = self._names.get(label.name, label.name)
            shared, own = _generator("shared"), _generator(f"{name}{label.segments}")
            likeness, spread = (each.reshape(column) for each in _mixing(shared))
            if label.domain is Domain.REAL:
                spread = own.choice([0.1, 0.5, 1, 1, 3], _COUNT).reshape(column)
                values = spread * own.normal(size=shape)
                values = np.where(own.random(column) < 0.5, np.abs(values), values)
            else:
                common = likeness * shared.normal(size=shape)
                values = np.exp(common + spread * own.normal(size=shape))
            if label.domain in (Domain.ROW, Domain.CONTENT):
                mass = np.einsum("z...k,zk->z...", values, _present(indices[-1].run))
                sink = np.exp(spread[..., 0] * own.normal(size=mass.shape))
                values = values / (mass + sink * (label.domain is Domain.CONTENT))[..., None]
            for axis, index in enumerate(indices, start=1):
                others = tuple(k for k in range(1, len(shape)) if k != axis)
                is_present = np.expand_dims(_present(index.run), others) > 0
                values = np.where(is_present, values, values.take([0], axis))
            self._inputs[label] = values
        return self._inputs[label]


def is_about_arrays(expr: Expr) -> bool:
    return any(atom.indices for atom in expr.everywhere)


def _mixing(rng: np.random.Generator) -> tuple[Floats, Floats]:
    """For each sample, the sizes of the part that its rows share and of each row's own part."""
    return rng.choice([0, 1, 1, 3], _COUNT), rng.choice([0, 0.1, 0.5, 1, 1, 2, 2, 5, 9], _COUNT)


def _generator(name: str) -> np.random.Generator:
    return np.random.default_rng(crc32(name.encode()))


def _float(number: Number) -> float:
    top, bottom = number.numerator, number.denominator
    return top / bottom if top.bit_length() < bottom.bit_length() + 1000 else np.nan


@cache
def _present(run: str) -> Floats:
    """How many entries of the run each place stands for: none, one, or many equal ones."""
    rng = _generator(run)
    lengths = rng.choice([1, 2, 2, 3, 4, _LONGEST], _COUNT).clip(least_length(run))
    copies = rng.choice([1, 30, 1000], (_COUNT, _LONGEST)) ** rng.choice([0, 0, 0, 1], (_COUNT, 1))
    return np.asarray((np.arange(_LONGEST) < lengths[:, None]) * copies, dtype=float)


def _contracted(factors: Sequence[tuple[Floats, Sequence[Index]]], kept: Sequence[Index]) -> Floats:
    """The product of arrays whose axes have these indices, summed over all but `kept`."""
    letters = dict(
        zip(dict.fromkeys(at for _, own in factors for at in own), ascii_letters, strict=False)
    )
    inputs = ",".join("Z" + "".join(map(letters.__getitem__, own)) for _, own in factors)
    output = "Z" + "".join(map(letters.__getitem__, kept))
    arrays = (array for array, _ in factors)
    return np.asarray(np.einsum(f"{inputs}->{output}", *arrays, optimize=len(letters) > 3))
