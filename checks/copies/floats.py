"""The floats of a user's code as our numbers: exact where they certainly are, or else enclosed."""

import math
from typing import Any, cast

import numpy as np

from headproof.checks.copies.origins import UNSEEN, Origin, Source
from headproof.checks.libraries.arrays import Numbers, StandIn, is_tensor, lifted, without_tensors
from headproof.theory.terms.constants import Enclosure, read_constant

# What underflow and saturation give, so that these prove nothing by being typed as well.
_ENDS = (0, 1, -1)


class FloatReader:
    def __init__(self, numbers: Numbers) -> None:
        self.numbers = numbers
        self.met: set[float] = set()
        self.rounded_short: set[float] = set()  # Sizes that typed arithmetic was rounded to.

    def read(self, value: Any, origin: Origin = UNSEEN) -> Any:
        """A float, or an array or a tensor of them, from outside a function's own code."""
        # Only Python's own float can be the one that was typed.
        typed = origin.difference(_ENDS) if type(value) is float else UNSEEN

        def is_doubted(number: float) -> bool:
            is_calculated = Source.ROUNDED in origin and number not in typed
            is_suspect = (is_calculated or abs(number) in self.rounded_short) and math.isfinite(
                number
            )
            return is_suspect and not isinstance(read_constant(number), Enclosure)

        def entries(part: Any) -> Any:
            if np.ndim(part):
                return [*map(entries, part)]
            meant = Enclosure.around(float(part)) if is_doubted(part) else None
            return self.numbers.constant(part, meant)

        if isinstance(value, float):
            self.met.add(value)
        if value is math.e or value is np.e:
            return as_a_literal(np.exp(self.numbers.lift(1)), value)
        if isinstance(value, float | np.floating):
            return entries(value)
        floats = without_tensors(value)
        if not any(map(is_doubted, np.unique(floats))):
            return self.numbers.constant(value)
        return self.numbers.lift(entries(floats[()])).passing_for(is_tensor(value))


def as_a_literal(number: Any, value: float) -> StandIn:
    """It answers a question about its type or its hash as the float does."""
    twin = lifted(number).passing_for(False).typed(True)
    twin.literal = value
    return cast(StandIn, twin)
