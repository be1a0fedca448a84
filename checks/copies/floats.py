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
from headproof.theory.terms.constants import Enclosure, error_of_a_half, is_long, read_constant

# What underflow and saturation give. These count as exact only where they are seen to be.
_ENDS = (0, 1, -1)
_DEEPEST_HOLDER = 3
_BITS_OF_A_HALF = 11


class FloatReader:
    def __init__(self, numbers: Numbers) -> None:
        self.numbers = numbers
        self.met: set[float] = set()
        self.rounded_short: set[float] = set()  # Sizes that typed arithmetic was rounded to.
        self.has_halves = False  # The code names float16 or bfloat16.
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
            if not source and not has_its_own_width(part):
                return self.numbers.constant(part)
            error = errors.get(float(part))
            if self.has_halves and (source or error is None):
                error = max(error or 0, error_of_a_half(float(part)))
            return self.numbers.constant(part, Enclosure.around(float(part), source, error))

        def has_its_own_width(number: Any) -> bool:
            is_special = self.has_halves or float(number) in errors
            return is_special and math.isfinite(number) and is_long(number)

        if isinstance(value, float):
            self.met.add(value)
        if value is math.e or value is np.e:
            return as_a_literal(np.exp(self.numbers.lift(1)), value)
        if isinstance(value, float | np.floating):
            return entries(value)
        floats = without_tensors(value)
        if not any(is_doubted(x) or has_its_own_width(x) for x in np.unique(floats)):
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
        calculated = {x.value for x in origin if isinstance(x, Calculated)}

        def is_doubted(number: Any) -> bool:
            if not math.isfinite(number) or isinstance(looks := read_constant(number), Enclosure):
                return False
            if abs(number) in self.rounded_short or float(number) in calculated:
                return True
            if Source.ROUNDED in origin:
                return not may_be_typed or number in _ENDS or looks not in typed
            if looks in typed or Source.TRUSTED in origin:
                return False
            # About one float32 in a few hundred looks like a short decimal by chance.
            is_chance = not isinstance(number, float) and looks != float(number)
            is_half = self.has_halves and (math.frexp(number)[0] * 2**_BITS_OF_A_HALF).is_integer()
            return number in _ENDS or is_chance or is_half or Source.UNSEEN not in origin

        return is_doubted


def _errors_in(origin: Origin) -> dict[float, float]:
    """The largest error of each finite float whose making is seen, and of its float32."""
    seen = [Calculated(x, 0) for x in origin if isinstance(x, float) and math.isfinite(x)]
    seen += [x for x in origin if isinstance(x, Calculated)]
    seen += [Calculated(float(np.float32(x)), error) for x, error in seen if 1e-37 < abs(x) < 1e38]
    return dict(sorted(seen))


def as_a_literal(number: Any, value: float) -> StandIn:
    """It answers a question about its type or its hash as the float does."""
    twin = lifted(number).passing_for(False).typed(True)
    twin.literal = value
    return cast(StandIn, twin)
