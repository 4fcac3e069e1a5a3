"""Runs the user's files, and gathers the functions that they define."""

import ast
import hashlib
import inspect
import json
import sys
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from explorer.messages import ExplorerError, Message
from explorer.own_code import watchdog
from explorer.own_code.function import FAILURES, CodeError, OwnFunction, cause_of, last_line_in
from explorer.own_code.marks import ROLE

CALL_SECONDS, LOAD_SECONDS = 5, 15
DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


@dataclass
class Code:
    """What some files held when they were last read."""

    files: tuple[Path, ...] = ()
    version: str = ""  # changes with their content
    functions: dict[str, OwnFunction] = field(default_factory=dict)  # marked or not
    unwritten: list[str] = field(default_factory=list)  # those that only raise NotImplementedError, as starters do
    errors: list[Message] = field(default_factory=list)  # of files that could not be run

    def marked(self, role: str) -> dict[str, OwnFunction]:
        return {name: own for name, own in self.functions.items() if getattr(own.function, ROLE, None) == role}

    def parts(self, names: Iterable[str]) -> dict[str, OwnFunction]:
        """All of these, for a run that was begun with them."""
        if missing := [name for name in names if name not in self.marked("part")]:
            raise as_error(self.errors[0]) if self.errors else CodeError("code.parts_gone", names=", ".join(missing))
        return {name: self.functions[name] for name in names}


def as_error(message: Message) -> CodeError:
    return CodeError(message.key, **message.values)


def version_of(files: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        try:
            digest.update(path.read_bytes() + b"\0")
        except OSError:  # `load` says why
            digest.update(b"\1")
    return digest.hexdigest()[:16] if files else ""


def load(files: Sequence[Path], seconds: float = CALL_SECONDS) -> Code:
    """Of two functions with one name, the later counts."""
    code = Code(tuple(files), version_of(files))
    for path in files:
        namespace, definitions = run_file(path, code.errors)
        for name, value in namespace.items():
            if callable(value) and not inspect.isclass(value) and (name in definitions or hasattr(value, ROLE)):
                source, is_stub = definitions.get(name, ("", False))
                if is_stub:
                    code.unwritten.append(name)
                else:
                    code.functions[name] = OwnFunction(value, seconds, source)
    code.unwritten = [name for name in dict.fromkeys(code.unwritten) if name not in code.functions]
    return code


def load_or_refuse(files: Sequence[Path]) -> Code:
    if (code := load(files)).errors:
        raise as_error(code.errors[0])
    return code


def pieces_of(path: Path) -> list[tuple[str, str]]:
    """A name and a text for the whole file, or for each code cell of a notebook, less its magic commands."""
    try:
        if path.suffix.lower() != ".ipynb":
            return [(str(path), decode_source(path.read_bytes()))]
        cells = ["".join(c["source"]) for c in json.loads(path.read_bytes())["cells"] if c["cell_type"] == "code"]
    except (OSError, ValueError, SyntaxError, KeyError, TypeError) as error:
        cause = error.strerror if isinstance(error, OSError) else str(error)[:200]
        raise CodeError("code.unreadable", file=path.name, cause=cause) from None
    texts = ("\n".join("" if line.startswith(("%", "!")) else line for line in cell.split("\n")) for cell in cells)
    return [(f"{path} [{number}]", text) for number, text in enumerate(texts, start=1)]


def run_file(path: Path, errors: list[Message]) -> tuple[dict[str, Any], dict[str, tuple[str, bool]]]:
    """Its names, and for each function its source and whether it is a stub. `__name__` is not "__main__".

    A file that fails gives nothing. Of a notebook, only the cell that fails is lost.
    """
    module, definitions = ModuleType(f"own_code_{path.stem}"), {}
    module.__file__, sys.modules[module.__name__] = str(path), module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for the modules beside it
    try:
        pieces = pieces_of(path)
    except CodeError as error:
        errors.append(error.message)
        return {}, {}
    for name, text in pieces:
        is_cell = name != str(path)
        try:
            statements = run_piece(name, text, vars(module), is_cell)
        except FAILURES as error:
            line, cause = last_line_in(name, error) or 1, cause_of(error, LOAD_SECONDS)
            errors.append(Message("code.cannot_load", {"file": Path(name).name, "line": line, "cause": cause}))
            if is_cell:
                continue
            return {}, {}
        for node in statements:
            if isinstance(node, ast.FunctionDef):
                definitions[node.name] = ast.get_source_segment(text, node) or "", is_stub(node)
            elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                definitions[node.targets[0].id] = ast.get_source_segment(text, node) or "", False
    return vars(module), definitions


def run_piece(name: str, text: str, namespace: dict[str, Any], is_cell: bool) -> list[ast.stmt]:
    """Returns the statements that were run. A cell that only tries something out is passed over."""
    tree = ast.parse(text, name)
    if is_cell and not any(isinstance(node, DEFINITIONS) or is_constant(node) for node in tree.body):
        return []
    try:
        watchdog.start(LOAD_SECONDS)
        exec(compile(tree, name, "exec"), namespace)
    finally:
        watchdog.stop()
    return tree.body


def is_constant(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)


def is_stub(function: ast.FunctionDef) -> bool:
    body = function.body[1:] if ast.get_docstring(function) else function.body
    return len(body) == 1 and ast.unparse(body[0]).startswith("raise NotImplementedError")


class Reloading:
    """The code as it is on disk now. The files are run again only when they have changed."""

    def __init__(self, files: Sequence[Path]) -> None:
        for path in files:
            if not path.is_file():
                raise ExplorerError("error.no_file", name=str(path))
        self.code, self.lock = load([path.absolute() for path in files]), threading.Lock()

    def current(self) -> Code:
        with self.lock:
            if version_of(self.code.files) != self.code.version:
                self.code = load(self.code.files)
            return self.code
