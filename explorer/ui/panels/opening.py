"""What "Open another model…" in the picker unfolds."""

from explorer.ui.state.visit import Visit
from explorer.views.nodes import Node, h, upload_button


def opening_option(visit: Visit) -> Node:
    return h("option", visit.say("picker.another"), value="", set={"opening": True})


def opening_form(visit: Visit) -> Node:
    """On a shared server, visitors name neither its folders nor what it is to download."""
    say, shared = visit.say, visit.site.limits.shared
    name = h("input", placeholder="google/flan-t5-base", value="", draft="another", size=34, required=True)
    named = [h("label.field", h("span", say("picker.named")), name), h("button.primary", say("picker.open"))]
    return h(
        "form#opening.card.wraps",
        not shared and named,
        upload_button(say("models.upload"), "add_model", ".zip"),
        h("button", say("picker.close"), type="button", set={"opening": False}),
        h("p.hint", say("error.shared_names" if shared else "picker.families")),
        act="load_named",
    )
