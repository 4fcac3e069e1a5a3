"""The title, the tabs, and the buttons for the sidebar and the language."""

from typing import get_args

from explorer.messages import LANGUAGES, Voice
from explorer.ui.lessons.files import TOUR
from explorer.ui.panels.registry import panel
from explorer.ui.panels.sidebar import going_to
from explorer.ui.scene import Tab
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.views.nodes import h


@panel("tab", "sidebar")
def header(visit: Visit) -> Reply:
    say, scene = visit.say, visit.scene
    tabs = (
        h("button", say(f"player.tab_{tab}"), role="tab", set={"tab": tab}, aria_selected=str(tab == scene.tab).lower())
        for tab in get_args(Tab)
    )
    openers = (
        h("button", say(f"sidebar.{name}"), act="sidebar", args=name, aria_expanded=str(scene.sidebar == name).lower())
        for name in ("lessons", "share")
    )
    start = going_to(visit, TOUR, visit.site.lessons[TOUR], 0) | {"sidebar": "lessons"}
    tour = h("button.primary#tour", say("header.tour"), set=start)
    following = [*LANGUAGES, *LANGUAGES][list(LANGUAGES).index(scene.language) + 1]
    title = Voice(following)("header.language")
    switch = h("button#language", " | ".join(LANGUAGES.values()), act="next_language", title=title)
    return Reply([h("h1", "Seq2Seq Explorer"), h("div", tabs, role="tablist"), h("div.wraps", tour, openers, switch)])
