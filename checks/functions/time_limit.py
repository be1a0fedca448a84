"""Stopping user code that does not return."""

import ctypes
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, TypeVar

Result = TypeVar("Result")

_TICK_SECONDS = 0.1
# Importing torch can take longer than any call should.
_MOST_IMPORT_SECONDS = 120.0


class Overdue(BaseException):
    """Raised inside a call that ran out of time. `except Exception` does not catch it."""


class Watchdog:
    """While `watching`, interrupts any `run` that takes longer than `seconds`.

    Compiled code that never returns to Python cannot be interrupted.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._started: float | None = None
        self._excused = 0.0
        self._interrupted = False
        self._watching = False

    def run(self, function: Callable[..., Result], *arguments: Any) -> Result:
        if self._started is not None:
            return function(*arguments)
        tracer = sys.gettrace()
        self._excused, self._interrupted = 0.0, False
        try:
            self._started = time.monotonic()
            result = function(*arguments)
        finally:
            self._started = None
            if self._interrupted:
                sys.settrace(tracer)
        if self._interrupted:
            raise Overdue
        return result

    @contextmanager
    def allowing(self, seconds: float) -> Iterator[None]:
        usual, self.seconds = self.seconds, seconds
        try:
            yield
        finally:
            self.seconds = usual

    @contextmanager
    def watching(self) -> Iterator[None]:
        if self._watching:
            yield
            return
        has_alarm = hasattr(signal, "setitimer")
        on_main_thread = threading.current_thread() is threading.main_thread()
        self._watching = True
        try:
            with self._alarm() if has_alarm and on_main_thread else self._second_thread():
                yield
        finally:
            self._watching = False

    def _is_overdue(self, frame: FrameType | None) -> bool:
        started = self._started
        if started is None:
            return False
        elapsed = time.monotonic() - started
        frames = list(_frames_of_the_call(frame))
        if any("importlib._bootstrap" in each.f_code.co_filename for each in frames):
            self._excused = min(elapsed, _MOST_IMPORT_SECONDS)
        return bool(frames) and elapsed - self._excused > self.seconds

    @contextmanager
    def _alarm(self) -> Iterator[None]:
        def tick(_number: int, frame: FrameType | None) -> None:
            if not self._is_overdue(frame):
                return
            if self._interrupted:
                _raise_at_next_line(frame)
            self._interrupted = True
            raise Overdue

        handler = signal.signal(signal.SIGALRM, tick)
        began = time.monotonic()
        delay, interval = signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS, _TICK_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, signal.SIG_DFL if handler is None else handler)
            if delay:  # Someone else's alarm, such as pytest-timeout's, carries on.
                left = max(delay - (time.monotonic() - began), _TICK_SECONDS)
                signal.setitimer(signal.ITIMER_REAL, left, interval)

    @contextmanager
    def _second_thread(self) -> Iterator[None]:
        watched, finished = threading.get_ident(), threading.Event()

        def watch() -> None:
            while not finished.wait(_TICK_SECONDS):
                if self._is_overdue(sys._current_frames().get(watched)):
                    self._interrupted = True
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(watched), ctypes.py_object(Overdue)
                    )

        thread = threading.Thread(target=watch, daemon=True)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()


def _frames_of_the_call(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None and frame.f_code is not Watchdog.run.__code__:
        yield frame
        frame = frame.f_back


def _raise_at_next_line(frame: FrameType | None) -> None:
    """A loop with a bare `except` swallows Overdue, so raise it again from inside the handler."""

    def trace(_frame: FrameType, event: str, _argument: Any) -> Any:
        if event == "line":
            raise Overdue
        return trace

    sys.settrace(lambda *_: None)
    for each in _frames_of_the_call(frame):
        each.f_trace = trace
