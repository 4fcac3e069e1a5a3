"""What the server tells the page: once when it is served, and then in answer to each request."""

from dataclasses import dataclass, field
from typing import Any, TypedDict

from explorer.ui.scene import Scene
from explorer.views.nodes import Node


@dataclass
class Reply:
    nodes: list[Node] | None = None  # a panel's content
    set: dict[str, Any] = field(default_factory=dict)  # changes to the scene, by path
    data: Any = None
    again: int = 0  # milliseconds after which to ask again
    download: str = ""
    play: str = ""  # a sound, as a data address
    reveal: str = ""  # a selector for what to scroll into view
    notice: str = ""
    error: str = ""
    held: str = ""  # stands for the visitor's models; when it changes, so may any panel
    start: str = ""  # stands for this run of the server


class PanelView(TypedDict):
    name: str
    needs: list[str]
    traced: bool  # it is about the player's trace, so it waits for that
    always: bool  # it is asked for even while out of view


class Setup(TypedDict):
    layout: list[Node]
    scene: Scene  # the defaults
    traced: list[str]
    shown: list[str]
    link_version: int
    words: dict[str, dict[str, str]]  # by language
    glossary: dict[str, dict[str, tuple[str, str]]]
    upload_megabytes: int
    code_milliseconds: int  # between two looks at the user's files; 0 if there are none
    plotly: str
    start: str
