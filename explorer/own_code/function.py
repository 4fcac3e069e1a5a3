"""One of the user's functions, called so that whatever goes wrong is told with their file and line."""

import inspect
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from explorer.messages import ExplorerError, Message, as_message
from explorer.own_code import watchdog

FAILURES = (Exception, SystemExit, watchdog.TooLong, watchdog.TooLarge)


class CodeError(ExplorerError):
    """A fault in the user's code."""

    function: "OwnFunction | None" = None


def cause_of(error: BaseException, seconds: float | None) -> Message:
    if isinstance(error, watchdog.TooLong):
        return Message("code.too_long", {"seconds": seconds})
    if isinstance(error, watchdog.TooLarge):
        return Message("code.too_large", {"megabytes": watchdog.MOST_MEGABYTES})
    if isinstance(error, ExplorerError):
        return error.message
    if isinstance(error, NotImplementedError) and not error.args:
        return Message("code.unwritten")
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return as_message(f"{type(error).__name__}: {text}".rstrip(": ").split("\n")[0][:300])


def last_line_in(file: str, error: BaseException) -> int | None:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == file]
    if isinstance(error, SyntaxError) and error.filename == file:
        return error.lineno
    return next(filter(None, reversed(lines)), None)


@dataclass(frozen=True)
class OwnFunction:
    function: Callable[..., Any]
    seconds: float | None = None  # for one call. One that is passed in from Python has no limit, and can be debugged.
    source: str = ""  # as it stood when its file was loaded

    @classmethod
    def of(cls, given: Any, role: str) -> "OwnFunction":
        if not callable(given):
            raise ExplorerError("code.not_a_function", name=role, value=repr(given)[:60])
        return given if isinstance(given, cls) else cls(given)

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    @property
    def place(self) -> tuple[str, int]:
        """The file, and the line at which the function begins."""
        code = getattr(inspect.unwrap(self.function), "__code__", None)
        return (code.co_filename, code.co_firstlineno) if code else ("?", 1)

    @property
    def file(self) -> str:
        """Without its folders, which are the user's own business."""
        return PurePath(self.place[0]).name

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        try:
            try:
                self.start_clock()
                return self.function(*arguments, **options)
            finally:
                watchdog.stop()
        except CodeError:  # of a part, which the model ran for this decoder
            raise
        except FAILURES as error:
            watchdog.stop()  # in case the interruption came in the midst of stopping
            raise self.fault(cause_of(error, self.seconds), last_line_in(self.place[0], error)) from error

    def start_clock(self) -> None:
        if self.seconds:
            watchdog.start(self.seconds)

    def fault(self, cause: Message, line: int | None = None) -> CodeError:
        error = CodeError("code.fault", file=self.file, line=line or self.place[1], name=self.name, cause=cause)
        error.function = self
        return error
