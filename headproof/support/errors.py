"""The one error that means "the input is wrong", and the one warning.

A message names an argument in backticks, as Python spells it: `windows`, or `sample="random"`.
The command line shows the flag in its place.
"""

import re
import warnings
from collections.abc import Iterable
from difflib import get_close_matches

_MOST_NAMES_LISTED = 12


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and the fix."""

    exit_status = 2


class HeadproofWarning(UserWarning):
    """The work goes on, but its user should know this."""


def warn(message: str) -> None:
    warnings.warn(message, HeadproofWarning, stacklevel=3)


def is_out_of_memory(error: BaseException) -> bool:
    """torch says so only in the text of a RuntimeError, and the system in that of an OSError."""
    said = re.search("(?i)out of memory|(can't|cannot) allocate memory|bad_alloc", str(error))
    return isinstance(error, MemoryError) or bool(
        said and isinstance(error, RuntimeError | OSError)
    )


def unknown_name(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a mistyped name, which offers the nearest valid one."""
    names = list(valid)
    shuffled = [each for each in names if sorted(each) == sorted(name)]
    close = get_close_matches(name, shuffled, n=1, cutoff=0) or get_close_matches(name, names, n=1)
    if close:
        fix = f"did you mean {close[0]!r}?"
    else:
        more = ", …" if len(names) > _MOST_NAMES_LISTED else ""
        fix = f"choose from {', '.join(names[:_MOST_NAMES_LISTED])}{more}"
    return InputError(f"unknown {kind} {name!r}: {fix}")
