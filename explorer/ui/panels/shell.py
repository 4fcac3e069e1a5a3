"""What surrounds the tabs: the header, and the one model picker and one input that serve them all."""

from typing import Any, get_args

from explorer.messages import LANGUAGES, ExplorerError, catalogue
from explorer.storage.sources import PRETRAINED
from explorer.ui.scene import NEW_INPUT, NEW_MODEL, Tab
from explorer.ui.state.caches import Pending
from explorer.ui.state.visit import Reply, Visit
from explorer.views.nodes import Node, h, select

TRACED = ("model", "source", "clip", "prompt", "lanes", "off", "snapshot")  # all that a trace depends on


def panel(
    name: str, *needs: str, tab: str | None = None, traced: bool = False, always: bool = False, tag: str = "div"
) -> Node:
    """A part of the page that the handler `name` fills, whenever it is in view and one of `needs` has changed."""
    return h(
        f"{tag}#{name}-panel",
        panel={"name": name, "needs": ["language", *needs], "traced": traced, "always": always},
        data_tab=tab,
    )


def layout() -> list[Node]:
    main = h(
        "main",
        panel("bar", "model", "source", "clip", "prompt", "changes"),
        h("div#messages", owned=True, role="alert"),
        h("div#player", owned=True, hidden=True),
        panel("inside", "at", "inside", tab="inside", traced=True),
        panel("compare", "model", "comparing", "off", "snapshot", "train.data", tab="compare"),
        h(
            "div.train",
            panel("train", "train.task", "train.preset", "train.settings", "train.data", "changes"),
            panel("runs", "train.watch", "train.awaiting", "changes", always=True),
            panel("models", "model", "train.overlay", "train.publishing", "train.renaming", "train.watch", "changes"),
            panel("moment", *TRACED, "moment"),
            data_tab="train",
        ),
    )
    drawer = panel(
        "drawer", "drawer", "lesson", "lesson_step", "answer", "shared", "train.watch", always=True, tag="aside"
    )
    return [panel("header", "tab", "drawer", tag="header"), h("div.columns", main, drawer)]


def header(visit: Visit, _: Any = None) -> Reply:
    say, scene = visit.say, visit.scene
    tabs = (
        h("button", say(f"player.tab_{tab}"), role="tab", set={"tab": tab}, aria_selected=str(tab == scene.tab).lower())
        for tab in get_args(Tab)
    )
    drawers = (
        h(
            "button",
            say(f"drawer.{name}"),
            set={"drawer": name} if scene.drawer != name else {"drawer": None, "lesson": None},
            aria_expanded=str(scene.drawer == name).lower(),
        )
        for name in ("lessons", "share")
    )
    other = next(language for language in LANGUAGES if language != scene.language)
    switch = h("button#language", " | ".join(LANGUAGES.values()), set={"language": other}, title=say("header.language"))
    return Reply([h("h1", "Seq2Seq Explorer"), h("div", tabs, role="tablist"), h("div.wraps", drawers, switch)])


def model_picker(visit: Visit) -> Node:
    say = visit.say
    groups = {
        "picker.own": {own.id: own.title(say) for own in visit.own_models() if own.path},
        "picker.bundled": {name: say(f"task.{name}") for name in visit.site.bundled},
        "picker.pretrained": {name: name for name in PRETRAINED},
    }
    options = (
        h("optgroup", (h("option", text, value=name) for name, text in group.items()), label=say(key))
        for key, group in groups.items()
        if group
    )
    return h(
        "select#model", options, bind="model", value=visit.model_name, also=NEW_MODEL, aria_label=say("picker.model")
    )


def bar(visit: Visit, _: Any = None) -> Reply:
    say = visit.say
    try:
        checkpoint = visit.checkpoint
    except Pending:
        return Reply([model_picker(visit)], again=500)
    except ExplorerError:  # the trace's request says why
        return Reply([model_picker(visit)])
    codec = checkpoint.engine.codec

    def example(text: str) -> Node:
        label = " ".join(text.partition(":")[2]) if codec.audio else text
        label = label if len(label) <= 40 else "… " + " ".join(label.split()[-4:])  # long ones tend to begin alike
        current = codec.audio and text == visit.text and not visit.scene.clip
        return h(
            "button.example",
            label,
            act="run",
            args={"source": text, "also": NEW_INPUT},
            title=label,
            aria_pressed=str(bool(current)).lower(),
        )

    if codec.audio:
        entry = sound_entry(visit)
    else:
        field = h(
            "input", type="text", value=visit.text, aria_label=say("bar.source"), autocomplete="off", spellcheck="false"
        )
        entry = h("form#source", field, h("button.primary", say("bar.run")), act="run", args={"also": NEW_INPUT})
    prompts = [
        h(
            "label.field",
            h("span", say(f"prompt.{name}")),
            select(
                say(f"prompt.{name}"),
                f"prompt.{name}",
                prompt_names(visit, choices),
                visit.scene.prompt.get(name, choices[0]),
                also={"lanes.0.hand": {}, "lanes.1.hand": {}},
            ),
        )
        for name, choices in codec.tokenizer.prompts().items()
    ]
    fleeting = not visit.site.store.lasts and visit.find_own(visit.model_name) is not None
    about = f"about.{checkpoint.task}"
    examples = checkpoint.examples and h(
        "div.examples",
        h("span.side", say("bar.try_voice" if codec.audio else "bar.try")),
        map(example, checkpoint.examples),
    )
    return Reply(
        [
            model_picker(visit),
            entry,
            *prompts,
            examples or h("span"),
            h("p.about", about in catalogue("en") and say(about), fleeting and [" ", h("b", say("models.fleeting"))]),
        ]
    )


def prompt_names(visit: Visit, choices: list[str]) -> dict[str, str]:
    return {choice: catalogue(visit.scene.language).get(f"prompt.choice.{choice}", choice) for choice in choices}


def upload_button(label: str, action: str, accept: str | None, multiple: bool = False) -> Node:
    """The action gets the uploaded file's path or, with `multiple`, a list of paths."""
    return h(
        "label.button", label, h("input", type="file", accept=accept, multiple=multiple, act="upload", args=action)
    )


def sound_entry(visit: Visit) -> Node:
    say, clip = visit.say, visit.visitor.clips.get(visit.scene.clip or "")
    record = h(
        "button.primary.record",
        h("span.idle", say("bar.record")),
        h("span.busy", say("bar.stop_recording")),
        act="record",
        args="add_clip",
    )
    return h(
        "div#sound.wraps",
        record,
        upload_button(say("bar.upload"), "add_clip", "audio/*,.m4a,.webm,.opus"),
        clip and h("span.file", clip.path.name),
    )
