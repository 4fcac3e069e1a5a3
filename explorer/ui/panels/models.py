"""The visitor's own models: use, rename, overlay, download, load, publish and delete them."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from explorer.data.files import unpacked
from explorer.data.text import tidy
from explorer.messages import ExplorerError, as_message
from explorer.storage import hub
from explorer.storage.folder import MODEL_FILES, model_within, read_checkpoint, serialise, write_zip
from explorer.storage.pretrained.files import file_names
from explorer.storage.sources import is_hub_id, locate
from explorer.ui.panels.registry import action, panel
from explorer.ui.panels.runs import continue_button, overlay_cards, scores_line, status_line, watching
from explorer.ui.scene import NEW_MODEL
from explorer.ui.state.own_models import OwnModel
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.ui.state.work import OnProgress
from explorer.ui.store.records import DATA, Record
from explorer.views.nodes import Node, h, upload_button

LONGEST_NAME = 80


@panel("model", "train.overlay", "train.publishing", "train.renaming", "train.watch", "changes")
def models(visit: Visit) -> Reply:
    say, choice, store = visit.say, visit.scene.train, visit.site.store
    own = [model for model in visit.own_models() if not model.going]
    named = not visit.site.limits.shared and h(
        "form.wraps",
        h(
            "input",
            placeholder=say("models.named"),
            aria_label=say("models.named"),
            value="",
            draft="named",
            size=34,
            required=True,
        ),
        h("button", say("models.load")),
        act="load_named",
    )
    heading = h(
        "div.wraps", h("h2.grows", say("models.title")), upload_button(say("models.upload"), "add_model", ".zip"), named
    )
    overlaid, damaged = [], []
    for model in (model for model in own if choice.overlay.get(model.id) and model.path):
        try:
            overlaid.append((model.title(say), visit.open(model.id)[1].history))
        except ExplorerError as error:
            damaged.append(h("p.note.error", say(error.message)))
    kept = "models.fleeting" if not store.lasts else "models.kept_for" if store.days else "models.kept"
    card = h(
        "div.card",
        heading,
        h("p.hint", say(kept if own else "models.none", days=store.days, folder=str(store.folder))),
        (model_row(visit, model) for model in reversed(own)),
        damaged,
    )
    return Reply([card, overlay_cards(visit, overlaid)] if overlaid else [card])


def model_row(visit: Visit, own: OwnModel) -> Node:
    say, choice = visit.say, visit.scene.train

    def button(key: str, **attributes: Any) -> Node:
        return h("button.small", say(f"models.{key}"), **attributes)

    def opener(key: str, field: str) -> Node:
        is_open = getattr(choice, field) == own.id
        return button(key, set={f"train.{field}": None if is_open else own.id}, aria_expanded=str(is_open).lower())

    ticked = h("input", type="checkbox", bind=f"train.overlay.{own.id}", checked=choice.overlay.get(own.id, False))
    with_model = [
        h("label.field", ticked, h("span", say("models.overlay"))),
        button("use", set=NEW_MODEL | {"model": own.id}, disabled=own.id == visit.model_name),
        button("download", act="download_model", args=own.id),
        opener("publish", "publishing"),
    ]
    run = [
        status_line(visit, own) if own.record.task else None,
        continue_button(visit, own, "button.small"),
        button("show_run", set={"train.watch": watching(visit, own)}, disabled=own.id in choice.watch),
        bool(own.stored.files(DATA)) and button("reuse", act="reuse_data", args=own.id),
    ]
    return h(
        "div.wraps.model",
        h("b.grows", own.title(say), title=say(own.record.title)),
        with_model if own.path else None,
        opener("rename", "renaming"),
        button("delete", act="delete_model", args=own.id, data_confirm=say("models.confirm", name=own.title(say))),
        choice.renaming == own.id and rename_form(visit, own),
        choice.publishing == own.id and publish_form(visit, own),
        bool(own.record.name) and h("p.hint", say(own.record.title)),
        bool(own.record.task) and h("p.hint.wraps", run),
        (scores := scores_line(visit, own)) and h("p.hint", scores),
        key=own.id,
    )


def rename_form(visit: Visit, own: OwnModel) -> Node:
    say = visit.say
    field = h(
        "input",
        value=own.name(say)[:LONGEST_NAME],
        draft=f"name-{own.id}",
        maxlength=LONGEST_NAME,
        size=40,
        aria_label=say("publish.name"),
    )
    return h("form.wraps.publish", field, h("button.primary", say("models.rename")), act="rename_model")


def publish_form(visit: Visit, own: OwnModel) -> Node:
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
        h("input", type="hidden", value=own.id),
        h("button.primary", say("publish.go")),
        h("small", say("publish.text")),
        act="publish_model",
    )


def adopt(visit: Visit, path: Path, name: str) -> Reply:
    """Copies a folder or a zip into the store, since the original may be saved over later."""
    with unpacked(path) as inside, visit.site.shelving:
        folder = model_within(inside) if path.is_file() else inside
        checkpoint = read_checkpoint(folder, name)
        if visit.site.limits.shared or not checkpoint.original:
            visit.site.limits.check_model(checkpoint.engine.network.config)
        names = [file for file in {*MODEL_FILES, *file_names(folder)} if (folder / file).is_file()]
        visit.check_room(new_models=1, size=sum((folder / file).stat().st_size for file in names))
        with visit.shelf.adding(Record(0, as_message(name), 0)) as new:
            new.keep_model(folder, names)
    return Reply(set=NEW_MODEL | {"model": new.id}, notice=visit.say("models.loaded", name=name))


@action
def add_model(visit: Visit, uploaded: Any) -> Reply:
    upload = visit.receive(uploaded)
    return adopt(visit, upload.path, upload.path.name)


@action
def load_named(visit: Visit, fields: list[str]) -> Reply:
    if visit.site.limits.shared:
        raise ExplorerError("error.shared_names")
    name = str(fields[0]).strip()
    if is_hub_id(name) and visit.site.offer(name):
        return Reply(set=NEW_MODEL | {"model": name}, notice=visit.say("models.loaded", name=name))
    return adopt(visit, locate(name), name)


@action
def rename_model(visit: Visit, fields: list[str]) -> Reply:
    own = visit.own(visit.scene.train.renaming)
    name = tidy(str(fields[0]))[:LONGEST_NAME]
    own.stored.update(name="" if name == visit.say(own.record.title) else name)
    return Reply(set={"train.renaming": None})


@action
def download_model(visit: Visit, name: str) -> Reply:
    words = re.findall(r"[\w=]+(?:\.\d+)?", visit.own(name).title(visit.say))
    path = visit.site.outgoing("-".join(words).encode()[:200].decode(errors="ignore") + ".zip")
    write_zip(serialise(visit.open(name)[1]), path)
    return Reply(download=str(path))


@action
def delete_model(visit: Visit, name: str) -> Reply:
    stored = visit.own(name).stored
    visit.site.jobs.forget(stored)
    visit.shelf.remove(stored)
    return Reply(set=NEW_MODEL | {"model": None} if name == visit.model_name else {})


@action
def publish_model(visit: Visit, fields: tuple[str, str, bool, str]) -> Reply:
    """The page asks again until it is done, and another form may be open by then. So the form names its model."""
    name, token, public = str(fields[0]).strip(), str(fields[1]).strip(), fields[2] is True
    if visit.site.limits.shared and not token:  # or the Hub client would reach for the host's
        raise ExplorerError("error.own_token")
    model = visit.own(str(fields[3])).id
    checkpoint = visit.open(model)[1]
    key = (model, name, public, hashlib.sha256(token.encode()).digest())

    def publish(_: OnProgress) -> str:
        files = serialise(replace(checkpoint, snapshots={}))
        return hub.publish(files, name, not public, token or None, overwrite=False)

    published = visit.site.publishing.get(key, publish, "wait.publish", name=name)
    visit.site.publishing.forget(key)
    closed = {"train.publishing": None} if visit.scene.train.publishing == model else {}
    return Reply(set=closed, notice=visit.say("publish.done", name=published))
