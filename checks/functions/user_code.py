"""Running a user's code, on floats or on other numbers, and saying what is wrong when it fails."""

import io
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cached_property
from importlib import import_module
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from headproof.checks.copies.mirror import Mirror
from headproof.checks.exact.numbers import exact_mirror, exactly
from headproof.checks.exact.reals import CannotEvaluate
from headproof.checks.functions.shapes import expects_tensors
from headproof.checks.libraries.arrays import StandIn, numbers_in_use
from headproof.support.errors import InputError
from headproof.support.time_limit import LAST_RESORT_SECONDS, Overdue, Watchdog

Floats = NDArray[np.float64]
Result = TypeVar("Result")

SECONDS_PER_CALL = 5.0
_SECONDS_AFTER_A_HANG = 1.0
_ERRORS_OF_TENSOR_METHODS = ("'numpy.ndarray' object", "'int' object is not", "'dim'", "'keepdim'")
_MOST_WEIGHTS_SHOWN = 6
_MOST_ROWS_SHOWN = 2
_LONGEST_ERROR_SHOWN = 160


class CallFailed(InputError):
    """One call gave no number. `cause` is a few words, such as "raises" or "hangs"."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class UserCode:
    """A function of arrays, written in NumPy, SciPy, torch or plain Python.

    It is given copies of its arguments, as tensors if it needs them, and what it prints is
    discarded. Use it inside `guarded()`, which stops it if it hangs.
    """

    def __init__(self, code: Callable[..., Any], name: str, seconds: float) -> None:
        self.code, self.name = code, name
        self.watchdog = Watchdog(seconds)
        self.habits: dict[str, str] = {}  # What it does that it should not, by cause.
        self.takes_tensors = expects_tensors(code)
        self.needs_float32 = False  # As a function does that multiplies by a float32 matrix.
        self.has_answered = False
        self._printed = _Discard()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        with self.watchdog.watching(), warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            yield

    @contextmanager
    def silenced(self) -> Iterator[None]:
        with redirect_stdout(self._printed), redirect_stderr(self._printed):
            yield

    @cached_property
    def mirror(self) -> Mirror:
        """Makes the copies of the code that compute exactly."""
        return exact_mirror()

    @property
    def constants(self) -> set[float]:
        """The floats in the code, as far as exact runs have read it."""
        return self.mirror.constants

    @property
    def whole_numbers(self) -> set[int]:
        return self.mirror.whole_numbers

    @property
    def stand_ins(self) -> tuple[str, ...]:
        """The library functions that the latest exact run replaced."""
        return tuple(sorted(self.mirror.stand_ins_used - {"len"}))

    def run_exactly(self, work: Callable[[], Result], bits: int) -> Result:
        """The result of `work`, which computes on exact numbers. Raises only CannotEvaluate."""
        self.mirror.stand_ins_used.clear()
        try:
            with self.silenced():
                return Watchdog(LAST_RESORT_SECONDS).run(lambda: exactly(work, bits))
        except Overdue:
            raise CannotEvaluate(
                f"on exact numbers it was stopped by the time limit of {LAST_RESORT_SECONDS:g} s"
            ) from None

    def call(self, arguments: Mapping[str, Any]) -> Any:
        """Whatever the code returns for these float arrays. Raises CallFailed."""
        try:
            return self._attempt(arguments)
        except CallFailed as failure:
            # Code can use the methods of tensors without importing torch.
            wants_a_method = isinstance(failure.__cause__, AttributeError | TypeError) and any(
                words in str(failure) for words in _ERRORS_OF_TENSOR_METHODS
            )
            may_use_torch = "torch" in sys.modules or wants_a_method
            if self.has_answered or failure.cause != "raises" or not may_use_torch:
                raise
            return self._attempt_with_tensors(arguments, failure)

    def call_copy(self, mirror: Mirror, arguments: Mapping[str, Any]) -> Any:
        """Whatever the mirror's copy of the code returns for arrays of the mirror's numbers."""
        given = {
            name: value.argument(self.takes_tensors) if isinstance(value, StandIn) else value
            for name, value in arguments.items()
        }
        if self.needs_float32:
            numbers_in_use().note_float32()
        return self._invoke(mirror.copy(self.code), given)

    def _invoke(self, code: Callable[..., Any], arguments: Mapping[str, Any]) -> Any:
        return code(**arguments)

    def _attempt_with_tensors(self, arguments: Mapping[str, Any], on_arrays: CallFailed) -> Any:
        import_module("torch")
        failures = []
        for self.needs_float32 in (False, True):
            self.takes_tensors = True
            try:
                return self._attempt(arguments)
            except CallFailed as failure:
                failures.append(failure)
                if failure.cause != "raises":
                    break
        self.takes_tensors = self.needs_float32 = False
        blames_arrays = any(word in str(on_arrays) for word in ("ndarray", "Tensor", "'dim'"))
        is_alike = str(on_arrays).replace("numpy.ndarray", "Tensor") == str(failures[0])
        raise failures[0] if blames_arrays and not is_alike else on_arrays

    def _attempt(self, arguments: Mapping[str, Any]) -> Any:
        kind = np.float32 if self.needs_float32 else np.float64
        copies = {
            name: np.array(value, dtype=kind)
            for name, value in arguments.items()
            if not callable(value)
        }
        before = [array.tobytes() for array in copies.values()]
        given = {**arguments, **{name: self._as_taken(array) for name, array in copies.items()}}
        streams = sys.stdout, sys.stderr  # Swapped by hand: `silenced` costs as much as a call.
        sys.stdout = sys.stderr = self._printed
        self._printed.used = False
        try:
            result = self.watchdog.run(self._invoke, self.code, given)
        except Overdue:
            what = f"did not return within {self.watchdog.seconds:g} s"
            # It will hang again, and each wait would add to the last.
            self.watchdog.seconds = min(self.watchdog.seconds, _SECONDS_AFTER_A_HANG)
            raise self.failed("hangs", what, arguments, "check its loops") from None
        except (Exception, SystemExit) as error:
            if isinstance(error, CallFailed):
                raise
            if isinstance(error, InputError):  # One of ours, which names its own fix.
                raise CallFailed("raises", f"in {self.name}, {error}") from error
            text = " ".join(str(error).split())[:_LONGEST_ERROR_SHOWN]
            what = f"raises {type(error).__name__} ({text})"
            raise self.failed("raises", what, arguments, "make it accept these inputs") from error
        finally:
            sys.stdout, sys.stderr = streams
        self.has_answered = True
        if self._printed.used:
            self._note("prints", "prints", arguments, "its output is discarded")
        if [array.tobytes() for array in copies.values()] != before:
            self._note("mutates", "mutates its arguments", arguments, "it is given copies")
        return result

    def _as_taken(self, array: NDArray[Any]) -> Any:
        if self.takes_tensors:
            return sys.modules["torch"].from_numpy(array)
        return array if array.ndim else array[()]

    def failed(self, cause: str, what: str, arguments: Mapping[str, Any], fix: str) -> CallFailed:
        return CallFailed(cause, f"{self.name} {what} at {describe_inputs(arguments)}: {fix}")

    def _note(self, cause: str, what: str, arguments: Mapping[str, Any], remedy: str) -> None:
        if cause not in self.habits:
            self.habits[cause] = str(self.failed(cause, what, arguments, remedy))


def as_floats(result: Any) -> Floats:
    """A number, a list, an array or a tensor. Raises TypeError or ValueError for anything else."""
    if hasattr(result, "detach"):
        result = result.detach().cpu().double().numpy()
    elif isinstance(result, list | tuple):
        result = [as_floats(item) for item in result]
    elif result is None or isinstance(result, str | bytes):
        raise TypeError(f"{result!r} is not a number")
    elif isinstance(result, complex | np.complexfloating):
        result = np.nan  # Python's power of a number that rounding made negative.
    return np.asarray(result, dtype=np.float64)


def describe_inputs(arguments: Mapping[str, Any]) -> str:
    arrays = {name: value for name, value in arguments.items() if not callable(value)}
    return ", ".join(f"{name} = {_describe(as_floats(value))}" for name, value in arrays.items())


def describe_weight(weight: float) -> str:
    """Six digits, or all of them for a weight that would otherwise pass for 1."""
    return repr(float(weight)) if 0 < 1 - weight < 1e-5 else f"{weight:.6g}"


def _describe(array: Floats) -> str:
    if not array.ndim:
        return describe_weight(float(array))
    most, noun = (_MOST_WEIGHTS_SHOWN, "tokens") if array.ndim == 1 else (_MOST_ROWS_SHOWN, "rows")
    shown = ", ".join(map(_describe, array[:most]))
    return f"[{shown}]" if len(array) <= most else f"[{shown}, … {len(array)} {noun}]"


class _Discard(io.StringIO):
    used = False

    def write(self, text: str) -> int:
        self.used = True
        return len(text)
