"""Share links. All of the scene is in the address, after the #, so a link outlives the server that made it."""

import json
from typing import Any
from urllib.parse import parse_qs, quote

from pydantic import ValidationError

from explorer.messages import ExplorerError
from explorer.storage.sources import PRETRAINED
from explorer.ui.panels.shell import layout
from explorer.ui.scene import Scene, Shown
from explorer.ui.state.visit import Reply, Visit
from explorer.views.nodes import Node, h
from explorer.views.player import words

VERSION = 1


def make_link(visit: Visit) -> str:
    """Defaults are spelled out, so that the link still shows the same after they have changed."""
    shown = Shown(**visit.scene.model_dump(include=set(Shown.model_fields))).model_dump(exclude_defaults=True)
    lanes = [
        lane.model_dump(exclude_defaults=True) | {"decoder": visit.choice(index)[0]}
        for index, lane in enumerate(visit.scene.lanes)
    ]
    shown |= {
        "model": visit.model_name,
        "source": visit.text,
        "lanes": lanes,
        "heads": visit.scene.at.heads | visit.scene.heads,
    }
    return f"#v={VERSION}&scene={quote(json.dumps(shown, ensure_ascii=False, separators=(',', ':')), safe='')}"


def read_link(fragment: str) -> Shown:
    fields = parse_qs(fragment.removeprefix("#"))
    try:
        if int(fields["v"][0]) > VERSION:
            raise ExplorerError("error.link_newer")
        return Shown.model_validate_json(fields["scene"][0])
    except (KeyError, ValueError):
        raise ExplorerError("error.link_broken") from None


def start(visit: Visit, given: dict[str, Any]) -> Reply:
    """The page's layout and its first scene: from a link, from before a reload, or the opening example."""
    scene, error = Scene(language=visit.scene.language), ""
    try:
        if str(given.get("fragment", "")).startswith("#v="):
            shown = read_link(given["fragment"])
            scene = Scene(**shown.model_dump(), language=scene.language, drawer="lessons" if shown.lesson else None)
        elif given.get("saved"):
            scene = Scene.model_validate(given["saved"])
    except ExplorerError as refusal:
        error = visit.say(refusal.message)
    except ValidationError:
        pass  # saved by another version of the app; the opening example serves
    own = {model.id: model for model in visit.own_models()}
    if scene.model not in (None, *visit.site.bundled, *PRETRAINED, *own) or (
        scene.clip and scene.clip not in visit.visitor.clips
    ):
        scene, error = (
            Scene(language=scene.language),
            visit.say("error.model_gone" if not scene.clip else "error.upload_gone"),
        )
    running = [name for name, run in own.items() if run.going][-1:]
    scene.train.watch = [name for name in scene.train.watch if name in own] or running
    scene.train.data = scene.train.data if scene.train.data in visit.visitor.data_sets else None
    return Reply(
        layout(), set=scene.model_dump(), error=error, data={"upload_megabytes": visit.site.limits.upload_megabytes}
    )


def page_words(visit: Visit, _: Any = None) -> Reply:
    return Reply(data=words(visit.say))


def qr_code(address: str, label: str) -> Node:
    import segno

    rows = segno.make(address, micro=False).matrix
    path = "".join(f"M{x} {y}h1v1h-1z" for y, row in enumerate(rows) for x, dark in enumerate(row) if dark)
    return h(
        "svg.qr", h("path", d=path), viewBox=f"-4 -4 {len(rows) + 8} {len(rows) + 8}", role="img", aria_label=label
    )


def share(visit: Visit) -> list[Node]:
    say, address = visit.say, visit.site.address
    nodes = [h("h2", say("drawer.share"))]
    if visit.find_own(visit.model_name) or visit.scene.clip:
        nodes.append(h("p.note", say("share.private_clip" if visit.scene.clip else "share.private_model")))
    else:
        link = h(
            "input#link",
            link={"base": address, "fragment": make_link(visit)},
            readonly=True,
            aria_label=say("share.link"),
        )
        nodes += [
            h("p", say("share.link_text")),
            link,
            h("button.primary", say("share.copy"), act="copy", args=say("share.copied")),
        ]
    nodes += [h("p", say("share.page_text")), h("button", say("share.page"), act="export_page")]
    if address:
        nodes += [h("h2", say("share.class")), qr_code(address, address), h("p.address", address)]
    return nodes
