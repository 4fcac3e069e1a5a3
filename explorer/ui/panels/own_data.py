"""The user's own data in the Train tab: upload it or paste it, and say how it is to be read."""

import base64
from dataclasses import replace
from typing import Any

from explorer.messages import ExplorerError
from explorer.tasks import find_task
from explorer.tasks.report import where
from explorer.training.plan import SETTINGS, Plan
from explorer.ui.panels.preview import picker, preview_nodes, preview_of, question
from explorer.ui.panels.registry import action
from explorer.ui.state.choices import DATA_SETTINGS, chosen_data, chosen_plan
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.ui.state.visitors import DataSet, Upload
from explorer.ui.state.work import Pending
from explorer.ui.store.records import DATA, TEST
from explorer.views.nodes import Node, field, h, upload_button

MOST_FILES = 16
LAYOUT = ("encoding", "source_column", "target_column", "separator", "header", "swap")  # they belong to one file
ENCODINGS = (
    "utf-8 utf-16 windows-1252 windows-1250 windows-1251 windows-1253 windows-1254 windows-1255 windows-1256 "
    "windows-1257 windows-1258 cp874 gb18030 big5 cp932 cp949 koi8-r mac-roman"
).split()


def data_panel(visit: Visit, plan: Plan | None, values: dict[str, Any]) -> tuple[list[Node], int]:
    """Its nodes, and when to ask again."""
    say, task = visit.say, find_task(visit.scene.train.task)
    if task.generated:
        return [], 0

    def fields(*names: str) -> list[Node]:
        return [field(SETTINGS[name], f"train.settings.{name}", values[name], say) for name in names]

    kind = next((name for name in ("pairs", "recordings", "translate") if task.name.startswith(name)), "digits")
    accepted, found = None if kind == "pairs" else ".zip", chosen_data(visit) if plan else DataSet()
    controls: list[Any] = [
        kind != "translate" and upload_button(say("data.upload"), "add_data", accepted, multiple=True)
    ]
    settings: list[Any] = []
    if found.data:
        controls += [
            [h("span.file", file.path.name) for file in found.data],
            [h("span.file", say("data.test_file", name=file.path.name)) for file in found.test],
            kind == "pairs" and upload_button(say("data.add"), "add_file", accepted, multiple=True),
            upload_button(say("data.add_test"), "add_test", accepted, multiple=True),
        ]
        encodings = {"auto": say("choice.auto")} | {name: name for name in ENCODINGS}
        settings = [picker(say("setting.encoding"), "train.settings.encoding", encodings, values["encoding"])]
        settings += fields("separator", "header", *("tokenizer", "vocabulary") * (kind != "digits"))
    elif task.name in ("speech", "speech-translate"):
        controls += fields("real_voices")
    if visit.scene.train.data:  # even if the upload is gone, as it is after a restart
        controls.append(h("button.small", say("data.remove"), set={"train.data": None}))
    paste = h(
        "textarea", rows=3, value="", draft="pasted", placeholder=say("data.paste_hint"), aria_label=say("data.paste")
    )
    shown, again = list[Any](), 0
    if plan and plan.data:
        try:
            shown = preview_nodes(preview_of(visit, plan), say)
        except Pending as pending:
            shown, again = [h("p", say(pending.message))], pending.again
        except ExplorerError as error:
            shown = question(error, plan, say)
    card = h(
        "div.card#data",
        h("h3", say("data.title")),
        h("p.hint", say(f"data.{kind}", limit=visit.site.limits.upload_megabytes)),
        h("div.wraps", controls),
        kind == "pairs" and h("form.paste", paste, h("button", say("data.paste")), act="paste_data"),
        bool(settings) and h("div.wraps", settings),
        shown,
    )
    return [card], again


def use(visit: Visit, data_set: DataSet, new_layout: bool = True) -> Reply:
    files = (*data_set.data, *data_set.test)
    if len(files) > MOST_FILES:
        raise ExplorerError("error.many_files", limit=MOST_FILES)
    visit.site.limits.check("upload_megabytes", sum(file.size for file in files) >> 20)
    layout = {f"train.settings.{name}": None for name in LAYOUT} if new_layout else {}
    in_use = [form.data for form in visit.scene.train.other_tasks.values()]
    return Reply(set={"train.data": visit.uploader().add_data_set(data_set, in_use), **layout})


def received(visit: Visit, uploaded: Any) -> tuple[Upload, ...]:
    return tuple(map(visit.receive, uploaded[: MOST_FILES + 1] if isinstance(uploaded, list) else [uploaded]))


@action
def add_data(visit: Visit, uploaded: Any) -> Reply:
    return use(visit, DataSet(received(visit, uploaded)))


@action
def add_file(visit: Visit, uploaded: Any) -> Reply:
    now = chosen_data(visit)
    return use(visit, replace(now, data=now.data + received(visit, uploaded)))


@action
def add_test(visit: Visit, uploaded: Any) -> Reply:
    now, added = chosen_data(visit), received(visit, uploaded)
    kept = tuple(file for file in now.test if file.path.name not in {new.path.name for new in added})
    return use(visit, replace(now, test=kept + added), new_layout=False)


@action
def paste_data(visit: Visit, fields: list[str]) -> Reply:
    content = str(fields[0]).encode("utf-8-sig", errors="replace")
    visit.site.limits.check("upload_megabytes", len(content) >> 20)
    return use(visit, DataSet((Upload.holding("pasted.txt", content),)))


@action
def reuse_data(visit: Visit, name: str) -> Reply:
    """Fills the form with the data of one of the visitor's models, read as it was then."""
    own = visit.own(name)
    data, test = (tuple(map(Upload.of, own.stored.files(part))) for part in (DATA, TEST))
    settings = {name: value for name, value in own.record.settings.items() if name in DATA_SETTINGS}
    changes = use(visit, DataSet(data, test), new_layout=False).set
    return Reply(
        set=changes | {"train.task": own.record.task, "train.settings": settings}, notice=visit.say("data.reused")
    )


@action
def play_row(visit: Visit, number: int) -> Reply:
    sound = preview_of(visit, chosen_plan(visit)).sounds[int(number)]
    return Reply(play=f"data:audio/wav;base64,{base64.b64encode(sound).decode()}")


@action
def skipped_rows(visit: Visit, _: Any = None) -> Reply:
    """As plain text, which no spreadsheet would run."""
    say, preview, path = visit.say, preview_of(visit, chosen_plan(visit)), visit.site.outgoing("skipped-rows.txt")
    several = len(preview.readings) > 1
    lines = (
        f"{say('data.line')} {where(row, several, say)}: {say(row.reason)} «{' '.join(row.text.split())}»\n"
        for row in preview.skipped
    )
    path.write_text("".join(lines), encoding="utf-8", errors="replace")
    return Reply(download=str(path))
