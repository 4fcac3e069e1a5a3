"""The one model picker and the one input that serve all tabs."""

from typing import Any

from explorer.data.audio import AudioConfig
from explorer.data.processor import Processor
from explorer.data.tokenizers import Symbols
from explorer.messages import ExplorerError, catalogue
from explorer.ui.panels.opening import opening_form, opening_option
from explorer.ui.panels.registry import action, panel
from explorer.ui.scene import NEW_INPUT, NEW_MODEL, NO_EDITS
from explorer.ui.state.replies import Reply
from explorer.ui.state.visit import Visit
from explorer.ui.state.work import Pending
from explorer.views.nodes import Node, h, upload_button

ANY_LISTENER = Processor(Symbols(""), 4, AudioConfig())


@panel("model", "source", "clip", "prompt", "opening", "changes")
def bar(visit: Visit) -> Reply:
    say, form = visit.say, [opening_form(visit)] if visit.scene.opening else []
    try:
        checkpoint = visit.checkpoint
    except Pending as pending:
        return Reply([model_picker(visit), *form], again=pending.again)
    except ExplorerError:  # the trace's request says why
        return Reply([model_picker(visit), *form])
    listens = checkpoint.engine.processor.audio is not None
    prompts = [prompt_picker(visit, *entry) for entry in checkpoint.engine.processor.tokenizer.prompts().items()]
    label = "bar.try_voice" if listens and checkpoint.examples else "bar.try"
    examples = [example(visit, *entry, listens) for entry in visit.examples.items()]
    about, fleeting = f"about.{checkpoint.task}", not visit.site.store.lasts and bool(visit.find_own(visit.model_name))
    return Reply(
        [
            model_picker(visit),
            sound_entry(visit) if listens else text_entry(visit),
            *prompts,
            h("div.examples", bool(examples) and h("span.side", say(label)), examples),
            h("span", hidden=True, data_replays=bool(checkpoint.snapshots)),
            h("p.about", about in catalogue("en") and say(about), fleeting and [" ", h("b", say("models.fleeting"))]),
            *form,
        ]
    )


def model_picker(visit: Visit) -> Node:
    say = visit.say
    groups = {
        "picker.own": {own.id: own.title(say) for own in visit.own_models() if own.path},
        "picker.bundled": {name: say(f"task.{name}") for name in visit.site.bundled},
        "picker.pretrained": {name: name for name in visit.site.pretrained},
    }
    options = (
        h("optgroup", (h("option", text, value=name) for name, text in group.items()), label=say(key))
        for key, group in groups.items()
        if group
    )
    return h(
        "select#model",
        options,
        opening_option(visit),
        bind="model",
        value=visit.model_name,
        also=NEW_MODEL,
        aria_label=say("picker.model"),
    )


def example(visit: Visit, source: str, label: str, listens: bool) -> Node:
    short = label if len(label) <= 40 else "… " + " ".join(label.split()[-4:])  # long ones tend to begin alike
    current = listens and source == visit.text and not visit.scene.clip
    changes = NEW_INPUT | ({"clip": None} if listens else {})
    arguments = {"source": source, "also": changes}
    return h("button.example", short, act="run", args=arguments, title=label, aria_pressed=str(current).lower())


def text_entry(visit: Visit) -> Node:
    """A model that has learned from texts of several lines can be given one."""
    say, several_lines = (
        visit.say,
        visit.checkpoint.engine.processor.tokenizer.verbatim and "\n" in "".join(visit.examples),
    )
    kind = {"rows": 3} if several_lines else {"type": "text"}
    attributes: dict[str, Any] = {"aria_label": say("bar.source"), "autocomplete": "off", "spellcheck": "false", **kind}
    field = h("textarea" if several_lines else "input", value=visit.text, draft="source", **attributes)
    return h("form#source", field, h("button.primary", say("bar.run")), act="run", args={"also": NEW_INPUT})


def sound_entry(visit: Visit) -> Node:
    say, clip = visit.say, visit.visitor.clips.get(visit.scene.clip or "")
    return h(
        "div#sound.wraps",
        h("button.primary.record", say("bar.record"), act="record", args="add_clip"),
        upload_button(say("bar.upload"), "add_clip", "audio/*,.m4a,.webm,.opus"),
        clip and h("span.file", clip.path.name),
    )


def prompt_picker(visit: Visit, name: str, choices: list[str]) -> Node:
    """The browser knows what each language is called."""
    words, label = catalogue(visit.scene.language), visit.say(f"prompt.{name}")
    options = (
        h("option", words[key], value=choice)
        if (key := f"prompt.choice.{choice}") in words
        else h("option", value=choice, language=[choice, visit.scene.language])
        for choice in choices
    )
    chosen = visit.scene.prompt.get(name, choices[0])
    picker = h("select", options, aria_label=label, bind=f"prompt.{name}", value=chosen, also=NO_EDITS)
    return h("label.field", h("span", label), picker)


@action
def add_clip(visit: Visit, uploaded: Any) -> Reply:
    """If the user has meanwhile picked a model that reads, the clip waits for the next one that listens."""
    clip = visit.receive(uploaded)
    try:
        processor = visit.checkpoint.engine.processor
    except (Pending, ExplorerError):
        processor = ANY_LISTENER
    (processor if processor.audio else ANY_LISTENER).read(clip.path)  # a clip that cannot be used replaces nothing
    kept = {"clip": visit.uploader().add_clip(clip)}
    if processor.audio is None:
        return Reply(set=kept, notice=visit.say("bar.clip_kept"))
    return Reply(set=NEW_INPUT | {"step": 9999} | kept)
