"""The two things that the page can ask for: a panel's content, or that an action be carried out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from explorer.ui.scene import TRACED
from explorer.ui.state.replies import PanelView, Reply
from explorer.ui.state.visit import Visit
from explorer.views.nodes import Node, h

Render = Callable[[Visit], Reply]
F = TypeVar("F", bound=Callable[[Visit, Any], Reply])


@dataclass(frozen=True)
class Handler:
    answer: Callable[[Visit, Any], Reply]
    needs: tuple[str, ...] | None  # None for all of the scene
    decodes: bool  # it runs the model, so it takes its turn with others that do


@dataclass(frozen=True)
class Panel:
    view: PanelView

    def place(self, tag: str = "div", tab: str | None = None) -> Node:
        """The empty element that the page fills, whenever it is in view and something that it needs has changed."""
        return h(f"{tag}#{self.view['name']}-panel", panel=self.view, data_tab=tab)


HANDLERS: dict[str, Handler] = {}


def panel(*needs: str, traced: bool = False, decodes: bool = False, always: bool = False) -> Callable[[Render], Panel]:
    """A panel is shown only the parts of the scene that it `needs`. So it cannot go stale when another part changes."""
    needs = tuple(dict.fromkeys(("language", *TRACED * traced, *needs)))

    def register(render: Render) -> Panel:
        HANDLERS[render.__name__] = Handler(lambda visit, _: render(visit), needs, decodes)
        return Panel({"name": render.__name__, "needs": list(needs), "traced": traced, "always": always})

    return register


def action(answer: F) -> F:
    HANDLERS[answer.__name__] = Handler(answer, None, decodes=False)
    return answer


def decoding_action(*needs: str) -> Callable[[F], F]:
    """It runs the model. It is given what a trace needs and its own `needs`; or without those, the whole scene."""

    def register(answer: F) -> F:
        HANDLERS[answer.__name__] = Handler(answer, (*TRACED, *needs) if needs else None, decodes=True)
        return answer

    return register
