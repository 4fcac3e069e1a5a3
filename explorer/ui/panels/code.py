"""The strip that shows what the user's files hold, and notices when one is saved."""

from typing import Any

from explorer.messages import ExplorerError
from explorer.own_code.parts import unused
from explorer.ui.panels.registry import action, panel
from explorer.ui.state.choices import OWN_PREFIX
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.ui.state.work import Pending
from explorer.views.lanes import choosing
from explorer.views.nodes import h


@action
def code_version(visit: Visit, _: Any = None) -> Reply:
    return Reply(data=visit.code.version)


@panel("model", "own_parts", "code")
def code(visit: Visit) -> Reply:
    found, say = visit.code, visit.say
    if not found.files:
        return Reply([])
    parts = found.marked("part")
    try:
        unfit = [name for name in visit.chosen_parts if name not in visit.parts]
        decoders = list(visit.checkpoint.engine.offering(found.marked("decoder").values()).own_decoders)
    except Pending as pending:
        return Reply([], again=pending.again)
    except ExplorerError:  # the trace's request says why
        unfit, decoders = [], []
    controls: list[Any] = [
        h(
            "label.field",
            h("input", type="checkbox", checked=name in visit.chosen_parts, bind=f"own_parts.{name}"),
            h("span", say("code.replace", name=name)),
        )
        for name in parts
    ]
    controls += [
        h("button.small", say("code.step_through", name=name), set=choosing(1) | own_lane(name)) for name in decoders
    ]
    controls += [
        h(
            "button.small",
            say("code.train_on", name=name),
            act="switch_task",
            value=OWN_PREFIX + name,
            set={"tab": "train"},
        )
        for name in found.marked("task")
    ]
    remarks = [say(unused(name)) for name in unfit]
    remarks += [say("code.unwritten_names", names=", ".join(found.unwritten))] * bool(found.unwritten)
    remarks += [say("code.nothing_marked")] * (not (controls or found.unwritten or found.errors))
    title = h("b", say("code.title", files=", ".join(path.name for path in found.files)), title=say("code.reloads"))
    errors = (h("p.note.error", say(error), " ", say("code.left_out"), role="alert") for error in found.errors)
    return Reply([h("div.note.mild.wraps", title, controls, (h("small", text) for text in remarks)), *errors])


def own_lane(name: str) -> dict[str, Any]:
    return {"lanes.1.decoder": name, "tab": "decode"}
