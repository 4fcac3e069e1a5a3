"""Gathers the functions that the user's files define, and loads them again when one is saved."""

import inspect
import secrets
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from explorer.messages import ExplorerError, Message
from explorer.own_code.function import CodeError, OwnFunction
from explorer.own_code.marks import ROLE
from explorer.own_code.running import run_file

CALL_SECONDS = 5
Contents = Mapping[Path, bytes | None]  # None for a file that cannot be read


@dataclass
class Code:
    """What some files held when they were last read."""

    files: Contents
    version: str = field(default_factory=lambda: secrets.token_hex(8))  # of this very load, and so of its functions
    helpers: Contents = field(default_factory=dict)  # the modules beside them that they import
    functions: dict[str, OwnFunction] = field(default_factory=dict)  # marked or not
    unwritten: list[str] = field(default_factory=list)
    errors: list[Message] = field(default_factory=list)

    def marked(self, role: str) -> dict[str, OwnFunction]:
        return {name: own for name, own in self.functions.items() if getattr(own.function, ROLE, None) == role}

    def parts(self, names: Iterable[str]) -> dict[str, OwnFunction]:
        """All of these, for a run that was begun with them."""
        if missing := [name for name in names if name not in self.marked("part")]:
            self.refuse_errors()
            raise CodeError("code.parts_gone", names=", ".join(missing))
        return {name: self.functions[name] for name in names}

    def refuse_errors(self) -> None:
        for error in self.errors:
            raise CodeError(error.key, **error.values)


def read(files: Iterable[Path]) -> Contents:
    def content(path: Path) -> bytes | None:
        try:
            return path.read_bytes()
        except OSError:
            return None

    return {path.absolute(): content(path) for path in files}


def load(files: Iterable[Path]) -> Code:
    return run(read(files), CALL_SECONDS)


def run(files: Contents, seconds: float = CALL_SECONDS, salvage: bool = False) -> Code:
    """Of two functions with one name, the later counts."""
    code = Code(files)
    for path, content in files.items():
        if content is None:
            code.errors.append(Message("error.no_file", {"name": path.name}))
            continue
        ran = run_file(path, content, salvage)
        code.errors, code.helpers = code.errors + ran.errors, {**code.helpers, **read(ran.helpers)}
        for name, value in ran.names.items():
            if name in ran.stubs:
                code.unwritten.append(name)
            elif callable(value) and not inspect.isclass(value) and (name in ran.sources or hasattr(value, ROLE)):
                code.functions[name] = OwnFunction(value, seconds, ran.sources.get(name, ""))
    code.unwritten = [name for name in dict.fromkeys(code.unwritten) if name not in code.functions]
    return code


class Reloading:
    """The code as it is on disk now. The files are run again only when they, or their helpers, have changed."""

    def __init__(self, files: Sequence[Path]) -> None:
        for path in files:
            if not path.is_file():
                raise ExplorerError("error.no_file", name=str(path))
        self.code, self.lock = load(files), threading.Lock()

    def current(self) -> Code:
        with self.lock:
            known = {**self.code.files, **self.code.helpers}
            if read(known) != known:
                self.code = load(self.code.files)
            return self.code
