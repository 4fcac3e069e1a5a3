"""Links ES modules into one script, since a page must work as a single file and users have no build tool.

It knows named imports and exported declarations, which is all that the modules in `web/` use.
"""

import re
from functools import cache
from pathlib import Path

WEB = Path(__file__).parents[1] / "web"
IMPORT = re.compile(r'^import (?:(\{[^}]*\}) from )?"([^"]+)";\n', re.MULTILINE)
EXPORT = re.compile(r"^export ((?:async )?function|const) (\w+)", re.MULTILINE)
TYPES = re.compile(r"^ */\*\*.*?\*/\n?", re.MULTILINE | re.DOTALL)  # comments for the type checker


@cache
def web_file(name: str) -> str:
    return (WEB / name).read_text("utf-8")


@cache
def link(entry: str) -> str:
    """An expression whose value is what `entry` exports. Each module keeps its own scope, and runs once."""
    done: dict[str, str] = {}

    def add(name: str, importers: tuple[str, ...]) -> None:
        if name in importers:
            raise ValueError(f"import cycle: {' -> '.join((*importers, name))}")

        def take(found: re.Match[str]) -> str:
            other = (WEB / name).parent.joinpath(found[2]).resolve().relative_to(WEB.resolve()).as_posix()
            if other not in done:
                add(other, (*importers, name))
            return f'const {found[1].replace(" as ", ": ")} = modules["{other}"];\n' if found[1] else ""

        source = IMPORT.sub(take, TYPES.sub("", web_file(name)))
        exported = ", ".join(found[2] for found in EXPORT.finditer(source))
        body = EXPORT.sub(r"\1 \2", source)
        done[name] = f'modules["{name}"] = (() => {{\n{body}return {{ {exported} }};\n}})();\n'

    add(entry, ())
    return f'(() => {{\n"use strict";\nconst modules = {{}};\n{"".join(done.values())}return modules["{entry}"];\n}})()'
