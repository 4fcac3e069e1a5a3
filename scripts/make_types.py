"""Writes the types of what Python sends, for the JavaScript type check: python -m scripts.make_types"""

import dataclasses
import json
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from pydantic import BaseModel

from explorer.ui.state.replies import PanelView, Reply, Setup
from explorer.views.linker import WEB
from explorer.views.nodes import Node
from explorer.views.payloads import Equation, Heatmap, Thumbnail, TraceView

PATH = WEB / "payloads.d.ts"
ROOTS = [Setup, Reply, PanelView, TraceView, Heatmap, Thumbnail, Equation]
PLAIN = {str: "string", int: "number", float: "number", bool: "boolean", NoneType: "null", Any: "any", Node: "PageNode"}
START = """// Made by `python -m scripts.make_types` from Python's own types. Do not edit.

export type Attributes = Record<string, any>;
export type PageNode = [tag: string, attributes: Attributes, children: (PageNode | string)[]];
"""


def declarations() -> str:
    found: dict[str, str] = {}

    def written(hint: Any) -> str:
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is Literal:
            return f"({' | '.join(map(json.dumps, arguments))})"
        if origin in (Union, UnionType):
            return f"({' | '.join(dict.fromkeys(map(written, arguments)))})"
        if origin is list:
            return f"{written(arguments[0])}[]"
        if origin is tuple:
            return f"[{', '.join(map(written, arguments))}]"
        if origin is dict:
            return f"Record<{written(arguments[0])}, {written(arguments[1])}>"
        return PLAIN.get(hint) or declare(hint)

    def declare(owner: type) -> str:
        assert is_typeddict(owner) or dataclasses.is_dataclass(owner) or issubclass(owner, BaseModel), owner
        hints, optional = get_type_hints(owner), getattr(owner, "__optional_keys__", ())
        names = getattr(owner, "model_fields", hints)
        fields = "".join(f"  {name}{'?' * (name in optional)}: {written(hints[name])};\n" for name in names)
        found[owner.__name__] = f"\nexport interface {owner.__name__} {{\n{fields}}}\n"
        return owner.__name__

    for root in ROOTS:
        declare(root)
    return START + "".join(found.values())


if __name__ == "__main__":
    PATH.write_text(declarations(), "utf-8")
