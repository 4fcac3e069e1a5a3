"""The statements of a notebook that define its functions. Those that only try something out are left out."""

import ast
import json
from collections.abc import Iterator
from types import CodeType

DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


def cells_of(content: bytes) -> list[str]:
    """The code cells, with an empty line for each magic command."""
    cells = ["".join(cell["source"]) for cell in json.loads(content)["cells"] if cell["cell_type"] == "code"]
    return ["\n".join("" if line.startswith(("%", "!")) else line for line in cell.split("\n")) for cell in cells]


def names_in(code: CodeType) -> Iterator[str]:
    """Global names and attributes, but not parameters or local variables."""
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from names_in(inner)


def needed(statements: list[ast.stmt]) -> list[ast.stmt]:
    """The imports and definitions, and the assignments to names that those use."""
    kept = [it for it in statements if any(isinstance(node, DEFINITIONS) for node in ast.walk(it))]
    used, fresh = set[str](), kept
    while fresh:
        for statement in fresh:
            try:
                used.update(names_in(compile(ast.Module([statement], []), "", "exec")))
            except SyntaxError:  # running it will say so
                continue
        fresh = [it for it in statements if it not in kept and assigned_by(it) & used]
        kept = kept + fresh
    return [it for it in statements if it in kept]


def assigned_by(statement: ast.stmt) -> set[str]:
    nodes = ast.walk(statement) if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign) else ()
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
