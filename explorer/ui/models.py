"""The visitor's own models: use, overlay, download, load, publish and delete them."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from explorer.messages import ExplorerError
from explorer.storage import hub, pretrained
from explorer.storage.folder import MODEL_FILES, read_checkpoint, serialise, write_zip
from explorer.storage.sources import locate
from explorer.ui.runs import overlay_cards
from explorer.ui.scene import NEW_MODEL
from explorer.ui.shell import upload_button
from explorer.ui.visit import Reply, Visit
from explorer.ui.visitors import Owned, Scratch
from explorer.views.nodes import Node, h


def models(visit: Visit, _: Any = None) -> Reply:
    say, choice = visit.say, visit.scene.train
    own = [owned for owned in list(visit.visitor.models.values()) if owned.path]
    named = not visit.site.limits.shared and h(
        "form.wraps",
        h("input", placeholder=say("models.named"), aria_label=say("models.named"), size=34, required=True),
        h("button", say("models.load")),
        act="load_named",
    )
    heading = h(
        "div.wraps", h("h2.grows", say("models.title")), upload_button(say("models.upload"), "add_model", ".zip"), named
    )
    overlaid = [
        (visit.title(owned), visit.site.checkpoint(owned.id, visit.visitor).history)
        for owned in own
        if choice.overlay.get(owned.id)
    ]
    card = h(
        "div.card",
        heading,
        h("p.hint", say("models.kept" if own else "models.none")),
        (model_row(visit, owned) for owned in own),
    )
    return Reply([card, overlay_cards(visit, overlaid)] if overlaid else [card])


def model_row(visit: Visit, owned: Owned) -> Node:
    say, choice = visit.say, visit.scene.train
    ticked = h("input", type="checkbox", bind=f"train.overlay.{owned.id}", checked=choice.overlay.get(owned.id, False))
    publishing = choice.publishing == owned.id
    return h(
        "div.wraps.model",
        h("b.grows", visit.title(owned)),
        h("label.field", ticked, h("span", say("models.overlay"))),
        h(
            "button.small",
            say("models.use"),
            set=NEW_MODEL | {"model": owned.id},
            disabled=owned.id == visit.model_name,
        ),
        h("button.small", say("models.download"), act="download_model", args=owned.id),
        h(
            "button.small",
            say("models.publish"),
            set={"train.publishing": None if publishing else owned.id},
            aria_expanded=str(publishing).lower(),
        ),
        h(
            "button.small",
            say("models.delete"),
            act="delete_model",
            args=owned.id,
            data_confirm=say("models.confirm", name=visit.title(owned)),
        ),
        publishing and publish_form(visit),
        key=owned.id,
    )


def publish_form(visit: Visit) -> Node:
    say = visit.say
    token = say("publish.token" if visit.site.limits.shared else "publish.token_optional")
    return h(
        "form.wraps.publish",
        h("label.field", h("span", say("publish.name")), h("input", required=True, placeholder="user/model")),
        h(
            "label.field",
            h("span", token),
            h("input", type="password", autocomplete="off", required=visit.site.limits.shared),
        ),
        h("label.field", h("input", type="checkbox"), h("span", say("publish.public"))),
        h("button.primary", say("publish.go")),
        h("small", say("publish.text")),
        act="publish_model",
    )


def adopt(visit: Visit, owned: Owned) -> Reply:
    assert owned.path
    visitor, limits = visit.owner(), visit.site.limits
    limits.check("models", len(visitor.models) + 1)
    limits.check_model(read_checkpoint(owned.path, str(owned.title)).engine.network.config)
    return Reply(
        set=NEW_MODEL | {"model": visitor.add_model(owned).id}, notice=visit.say("models.loaded", name=str(owned.title))
    )


def add_model(visit: Visit, uploaded: Any) -> Reply:
    return adopt(visit, visit.receive(uploaded))


def load_named(visit: Visit, fields: list[str]) -> Reply:
    if visit.site.limits.shared:
        raise ExplorerError("error.shared_names")
    name = str(fields[0]).strip()
    found, scratch = locate(name), Scratch()  # copied, since the folder may be saved over later
    if found.is_file():
        return adopt(visit, Owned(name, scratch, Path(shutil.copy(found, scratch.path))))
    for file in {*MODEL_FILES, *pretrained.FILES}:
        if (found / file).is_file():
            shutil.copy(found / file, scratch.path)
    return adopt(visit, Owned(name, scratch, scratch.path))


def download_model(visit: Visit, name: str) -> Reply:
    owned, checkpoint = visit.visitor.model(name), visit.site.checkpoint(name, visit.visitor)
    path = visit.site.outgoing(f"model-{owned.number}.zip")
    write_zip(serialise(checkpoint), path)
    return Reply(download=str(path))


def delete_model(visit: Visit, name: str) -> Reply:
    visit.site.jobs.stop(visit.visitor.model(name))
    del visit.visitor.models[name]
    return Reply(set=NEW_MODEL | {"model": None} if name == visit.model_name else {})


def publish_model(visit: Visit, fields: tuple[str, str, bool]) -> Reply:
    name, token, public = str(fields[0]).strip(), str(fields[1]).strip(), fields[2] is True
    if visit.site.limits.shared and not token:  # or the Hub client would reach for the host's
        raise ExplorerError("error.own_token")
    checkpoint = visit.site.checkpoint(visit.visitor.model(visit.scene.train.publishing).id, visit.visitor)
    name = hub.publish(serialise(replace(checkpoint, snapshots={})), name, not public, token or None, overwrite=False)
    return Reply(set={"train.publishing": None}, notice=visit.say("publish.done", name=name))
