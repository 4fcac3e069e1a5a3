"""Page content as plain data, which `web/core/dom.js` turns into elements. Text can only ever become text."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from explorer.messages import Voice
from explorer.settings import Setting


class Node(list[Any]):
    """An element: its tag, its attributes and its children."""


def h(selector: str, *children: Any, **attributes: Any) -> Node:
    """`h("button.chip", "Run", aria_label=...)`. Children may be nested in iterables; None and False are left out.

    Besides HTML's own attributes: `set` changes the page's state on a click, `bind` names the part of the state
    that a field edits (with `also` set beside it), `act` names an action, `draft` keeps what is typed
    and not yet sent, and `heatmap`, `figure` and `panel` fill the element.
    """
    tag, *marks = re.split(r"(?=[.#])", selector)
    found = {name.rstrip("_").replace("_", "-"): value for name, value in attributes.items() if value is not None}
    if classes := " ".join(mark[1:] for mark in marks if mark[0] == "." and mark[1:]):
        found["class"] = classes
    if named := re.search(r"#([^.]+)", selector):
        found["id"] = named[1]
    return Node([tag, found, list(flatten(children))])


def flatten(children: Iterable[Any]) -> Iterator[Any]:
    for child in children:
        if isinstance(child, Node | str):
            yield child
        elif isinstance(child, Iterable):
            yield from flatten(child)
        elif child:
            yield str(child)


def pack(values: Any, dtype: str) -> str:
    """An array as base64, which a browser reads far quicker than a list."""
    return base64.b64encode(np.ascontiguousarray(values, dtype=dtype).tobytes()).decode()


def percent(share: float) -> str:
    """Never rounds a chance to nothing, or a doubt away."""
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.0095 or 0.995 <= share < 1 else f"{share:.0%}"


def select(label: str, bind: str, options: Mapping[Any, str], chosen: Any, **attributes: Any) -> Node:
    items = (h("option", text, value=str(value)) for value, text in options.items())
    kind = "number" if isinstance(chosen, int) else None
    return h("select", items, aria_label=label, bind=bind, value=str(chosen), kind=kind, **attributes)


def field(setting: Setting, bind: str, value: Any, say: Voice, label: str = "", **attributes: Any) -> Node:
    """A labelled control that fits the setting. One that has no words of its own is given a `label`."""
    label, hint = (label, None) if label else (say(f"setting.{setting.name}"), say(f"setting.{setting.name}.hint"))
    if setting.choices:
        control = select(
            label, bind, {choice: say(f"choice.{choice}") for choice in setting.choices}, value, **attributes
        )
    elif setting.kind is bool:
        control = h("input", type="checkbox", checked=bool(value), bind=bind, **attributes)
    else:
        text = "" if value is None else f"{value:g}" if setting.kind is float else str(value)
        step = 1 if setting.kind is int else "any"
        control = h(
            "input",
            type="number",
            value=text,
            min=setting.low,
            max=setting.high,
            step=step,
            bind=bind,
            kind="number",
            **attributes,
        )
    return h("label.field", h("span", label), control, title=hint)


def upload_button(label: str, action: str, accept: str | None, multiple: bool = False) -> Node:
    """The action gets the uploaded file's path or, with `multiple`, a list of paths."""
    field = h("input", type="file", accept=accept, multiple=multiple, act="upload", args=action)
    return h("label.button", label, field)


def table(rows: list[list[Any]], selector: str = "table") -> Node:
    header = h("thead", h("tr", (h("th", cell, scope="col") for cell in rows[0])))
    body = h("tbody", (h("tr", (h("td", cell) for cell in row)) for row in rows[1:]))
    return h("div.scrolls", h(selector, header, body), tabindex=0)


def bar(share: float, selector: str = "span.bar") -> Node:
    return h(selector, style=f"--share:{share:.4f}")
