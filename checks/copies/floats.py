"""The floats of a user's code as our numbers: exact where they certainly are, or else enclosed."""

import gc
import math
import sys
from collections.abc import Callable
from enum import EnumType
from inspect import ismodule
from itertools import count
from typing import Any, cast

import numpy as np

from headproof.checks.copies.calculations import Calculated
from headproof.checks.copies.library_calls import holds_floats
from headproof.checks.copies.origins import Origin, Source
from headproof.checks.libraries.arrays import Numbers, StandIn, is_tensor, lifted, without_tensors
from headproof.theory.terms.constants import Enclosure, is_long, read_constant

# What underflow and saturation give. These count as exact only where they are seen to be.
_ENDS = (0, 1, -1)
_DEEPEST_HOLDER = 3


class FloatReader:
    def __init__(self, numbers: Numbers) -> None:
        self.numbers = numbers
        self.met: set[float] = set()
        self.rounded_short: set[float] = set()  # Sizes that typed arithmetic was rounded to.
        self.owner = ""  # Tells this code's unknown numbers from those of other code.
        self._unknowns = count()

    def read(self, value: Any, origin: Origin) -> Any:
        """A float, or an array or a tensor of them, from outside a function's own code."""
        is_doubted = self._doubts(origin, may_be_typed=type(value) is float)
        errors = _errors_in(origin)

        def entries(part: Any) -> Any:
            if np.ndim(part):
                return [*map(entries, part)]
            source = f"{self.owner} {next(self._unknowns)}" if is_doubted(part) else ""
            if not source and not is_seen(part):
                return self.numbers.constant(part)
            meant = Enclosure.around(float(part), source, errors.get(float(part)))
            return self.numbers.constant(part, meant)

        def is_seen(number: Any) -> bool:
            return float(number) in errors and is_long(number)

        if isinstance(value, float):
            self.met.add(value)
        if value is math.e or value is np.e:
            return as_a_literal(np.exp(self.numbers.lift(1)), value)
        if isinstance(value, float | np.floating):
            return entries(value)
        floats = without_tensors(value)
        if not any(is_doubted(x) or is_seen(x) for x in np.unique(floats)):
            return self.numbers.constant(value)
        return self.numbers.lift(entries(floats[()])).passing_for(is_tensor(value))

    def doubts_any_in(self, holder: Any, origin: Origin) -> bool:
        """For an object that is not copied, such as a set. Its floats are read as they look."""
        is_doubted = self._doubts(origin, may_be_typed=True)
        held = list(holder) if isinstance(holder, EnumType) else [holder]
        for _ in range(_DEEPEST_HOLDER):
            held = gc.get_referents(*(x for x in held if not callable(x) and not ismodule(x)))
            arrays = map(without_tensors, filter(holds_floats, held))
            if any(is_doubted(number) for array in arrays for number in np.unique(array)):
                return True
        return False

    def _doubts(self, origin: Origin, may_be_typed: bool) -> Callable[[Any], bool]:
        """Whether a float looks exact, and may not be."""
        shown = (x for x in origin if isinstance(x, int | float) and abs(x) < sys.float_info.max)
        typed = {read_constant(float(x)) for x in shown}

        def is_doubted(number: Any) -> bool:
            if not math.isfinite(number) or isinstance(looks := read_constant(number), Enclosure):
                return False
            if abs(number) in self.rounded_short:
                return True
            if Source.ROUNDED in origin:
                return not may_be_typed or number in _ENDS or looks not in typed
            if looks in typed or Source.TRUSTED in origin:
                return False
            return number in _ENDS or Source.UNSEEN not in origin

        return is_doubted


def _errors_in(origin: Origin) -> dict[float, float]:
    """The largest error of each finite float whose making is seen."""
    typed = (Calculated(x, 0) for x in origin if isinstance(x, float) and math.isfinite(x))
    return dict(sorted([*typed, *(x for x in origin if isinstance(x, Calculated))]))


def as_a_literal(number: Any, value: float) -> StandIn:
    """It answers a question about its type or its hash as the float does."""
    twin = lifted(number).passing_for(False).typed(True)
    twin.literal = value
    return cast(StandIn, twin)
