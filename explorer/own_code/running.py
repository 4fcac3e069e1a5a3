"""Runs one file of the user's, as an import would."""

import ast
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from explorer.messages import Message
from explorer.own_code import notebooks, watchdog
from explorer.own_code.function import FAILURES, cause_of, last_line_in

LOAD_SECONDS = 15


@dataclass
class Ran:
    names: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)  # of the names that the file itself defines
    stubs: set[str] = field(default_factory=set)  # functions that only raise NotImplementedError, as starters do
    helpers: list[Path] = field(default_factory=list)  # the modules beside it that it imported
    errors: list[Message] = field(default_factory=list)

    @contextmanager
    def noting_faults(self, name: str) -> Iterator[None]:
        try:
            try:
                watchdog.start(LOAD_SECONDS)
                yield
            finally:
                watchdog.stop()
        except FAILURES as error:
            line, cause = last_line_in(name, error) or 1, cause_of(error, LOAD_SECONDS)
            self.errors.append(Message("code.cannot_load", {"file": Path(name).name, "line": line, "cause": cause}))

    def run(self, statements: list[ast.stmt], name: str, text: str) -> None:
        with self.noting_faults(name):
            exec(compile(ast.Module(statements, []), name, "exec"), self.names)
            for node in statements:
                if isinstance(node, ast.FunctionDef):
                    self.stubs = self.stubs | {node.name} if is_stub(node) else self.stubs - {node.name}
                defined = {node.name} if isinstance(node, ast.FunctionDef) else notebooks.assigned_by(node)
                self.sources |= dict.fromkeys(defined, (defined and ast.get_source_segment(text, node)) or "")

    def run_script(self, path: Path, text: str, salvage: bool) -> None:
        """One that fails gives nothing, unless its definitions are to be salvaged."""
        statements = []
        with self.noting_faults(str(path)):
            statements = ast.parse(text, path).body
        self.run(statements, str(path), text)
        if self.errors and salvage:
            for statement in notebooks.needed(statements):
                self.run([statement], str(path), text)
            del self.errors[1:]
        elif self.errors:
            self.names = {}

    def run_notebook(self, path: Path, cells: list[str]) -> None:
        """Only the statement that fails is lost."""
        origins: dict[ast.stmt, tuple[str, str]] = {}
        for number, text in enumerate(cells, start=1):
            with self.noting_faults(name := f"{path} [{number}]"):
                origins |= dict.fromkeys(ast.parse(text, name).body, (name, text))
        for statement in notebooks.needed(list(origins)):
            self.run([statement], *origins[statement])


def is_stub(function: ast.FunctionDef) -> bool:
    body = function.body[1:] if ast.get_docstring(function) else function.body
    return len(body) == 1 and ast.unparse(body[0]).startswith("raise NotImplementedError")


@contextmanager
def importing_beside(folder: Path, helpers: list[Path]) -> Iterator[None]:
    """The modules that come from this folder are forgotten again, so that the next load reads them afresh."""
    before, writes_no_bytecode, sys.dont_write_bytecode = set(sys.modules), sys.dont_write_bytecode, True
    sys.path += [str(folder)] * (str(folder) not in sys.path)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.dont_write_bytecode = writes_no_bytecode
        for name in sys.modules.keys() - before:
            file, top = Path(getattr(sys.modules[name], "__file__", None) or ""), name.partition(".")[0]
            if top != "explorer" and (file == folder / f"{top}.py" or file.is_relative_to(folder / top)):
                helpers.append(file)
                del sys.modules[name]


def run_file(path: Path, content: bytes, salvage: bool) -> Ran:
    """`__name__` is not "__main__"."""
    module = ModuleType(f"own_code_{path.stem}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    ran, is_notebook = Ran(vars(module)), path.suffix.lower() == ".ipynb"
    try:
        texts = notebooks.cells_of(content) if is_notebook else [decode_source(content)]
    except (ValueError, SyntaxError, KeyError, TypeError) as error:
        return Ran(errors=[Message("code.unreadable", {"file": path.name, "cause": str(error)[:200]})])
    with importing_beside(path.parent, ran.helpers):
        if is_notebook:
            ran.run_notebook(path, texts)
        else:
            ran.run_script(path, texts[0], salvage)
    return ran
