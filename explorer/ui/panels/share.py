"""Share links, and the Share sidebar. All that a link shows is in its address, so it outlives the server."""

from typing import Any
from urllib.parse import parse_qs

from explorer.messages import ExplorerError
from explorer.storage.sources import PRETRAINED
from explorer.ui.panels.registry import action
from explorer.ui.scene import NEW_MODEL, NEW_SCENE, Shown
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.views.nodes import Node, h

VERSION = 2  # `web/app/link.js` writes links. `LaneChoice` migrates the one thing that differs in version 1.


def read_link(fragment: str) -> Shown:
    fields = parse_qs(fragment.removeprefix("#"))
    try:
        if int(fields["v"][0]) > VERSION:
            raise ExplorerError("error.link_newer")
        return Shown.model_validate_json(fields["scene"][0])
    except (KeyError, ValueError):
        raise ExplorerError("error.link_broken") from None


def has_model(visit: Visit, name: str | None) -> bool:
    return name in (None, *visit.site.bundled, *PRETRAINED) or bool((own := visit.find_own(name)) and own.path)


@action
def open_link(visit: Visit, fragment: str) -> Reply:
    shown = read_link(str(fragment))
    if not has_model(visit, shown.model):
        raise ExplorerError("error.model_gone")
    return Reply(set=shown.model_dump() | NEW_SCENE | {"answer": None, "sidebar": "lessons" if shown.lesson else None})


@action
def check_scene(visit: Visit, _: Any = None) -> Reply:
    """After a reload or a restart: drops from the scene what this server no longer has, and nothing else."""
    scene, visitor, own = visit.scene, visit.visitor, {model.id: model for model in visit.own_models()}
    changes: dict[str, Any] = {}
    gone = []
    if not has_model(visit, scene.model):
        changes |= NEW_MODEL | {"model": None}
        gone.append("error.model_gone")
    uploads = {"clip": scene.clip, "train.data": scene.train.data}
    uploads |= {f"train.other_tasks.{task}.data": form.data for task, form in scene.train.other_tasks.items()}
    for path, name in uploads.items():
        if name and name not in visitor.clips and name not in visitor.data_sets:
            changes[path] = None
            gone.append("error.upload_gone")
    watched = [name for name in scene.train.watch if name in own] or [name for name in own if own[name].going][-1:]
    if watched != scene.train.watch:
        changes["train.watch"] = watched
    return Reply(set=changes, notice=" ".join(map(visit.say, dict.fromkeys(gone))))


def qr_code(address: str, label: str) -> Node:
    import segno

    rows = segno.make(address, micro=False).matrix
    path = "".join(f"M{x} {y}h1v1h-1z" for y, row in enumerate(rows) for x, dark in enumerate(row) if dark)
    box = f"-4 -4 {len(rows) + 8} {len(rows) + 8}"
    return h("svg.qr", h("path", d=path), viewBox=box, role="img", aria_label=label)


def share(visit: Visit) -> list[Node]:
    say, address = visit.say, visit.site.address
    nodes = [h("h2", say("sidebar.share"))]
    if visit.find_own(visit.model_name) or visit.clip:
        nodes.append(h("p.note", say("share.private_clip" if visit.clip else "share.private_model")))
    else:
        nodes += [
            h("p", say("share.link_text")),
            h("input#link", data_base=address, readonly=True, aria_label=say("share.link")),
            h("button.primary", say("share.copy"), act="copy_link", args=say("share.copied")),
        ]
    nodes += [h("p", say("share.page_text")), h("button", say("share.page"), act="export_page")]
    if address:
        nodes += [h("h2", say("share.class")), qr_code(address, address), h("p.address", address)]
    return nodes
