"""Finds what a lesson asks to be shown but the app could not show, before a class meets it."""

from collections.abc import Collection
from dataclasses import replace

from explorer.decoding import DECODERS
from explorer.inference.replay import Head, layers_of
from explorer.messages import ExplorerError
from explorer.settings import refuse_unknown, settings_of
from explorer.storage.checkpoint import Checkpoint
from explorer.storage.folder import read_checkpoint
from explorer.storage.sources import BUNDLED, PRETRAINED, bundled_names
from explorer.tasks.speech import spoken_example
from explorer.ui.scene import LaneChoice, Shown
from explorer.views.inside.route import route


def among(word: object, choices: Collection[object], name: str) -> None:
    if word not in choices:
        raise ExplorerError("error.setting_choice", name=name, value=f"“{word}”", choices=", ".join(map(str, choices)))


def check_show(show: Shown) -> None:
    model = show.model or bundled_names()[0]
    among(model, [*bundled_names(), *PRETRAINED], "model")
    # A pretrained model would have to be downloaded first, so only its decoders are checked.
    checkpoint = None if model in PRETRAINED else read_checkpoint(BUNDLED / model)
    for index, lane in enumerate(show.lanes):
        check_lane(lane, "greedy" if index == 0 else "nat-length" if checkpoint else "sample", checkpoint)
    if checkpoint:
        check_on_model(show, checkpoint)


def check_lane(lane: LaneChoice, usual: str, checkpoint: Checkpoint | None) -> None:
    name = lane.decoder or usual
    among(name, DECODERS, "decoder")
    settings = settings_of(DECODERS[name])
    options = {key: x for key, x in (lane.options | lane.per_input).items() if key not in ("unchanged", "held")}
    # As in the page, an empty option and one that belongs to another decoder are passed over.
    others = {option for decoder in DECODERS.values() for option in settings_of(decoder)} - settings.keys()
    options = {key: x for key, x in options.items() if x not in (None, "") and key not in others}
    refuse_unknown(options, list(settings))
    for option, value in options.items():
        if settings[option].in_page:
            replace(settings[option], high=settings[option].in_page).check(value)
    if checkpoint:
        checkpoint.engine.decoder(name, **options)


def check_on_model(show: Shown, checkpoint: Checkpoint) -> None:
    network, processor = checkpoint.engine.network, checkpoint.engine.processor
    if show.source is not None and processor.audio is None:
        processor.read(show.source)
    elif show.source is not None and spoken_example(show.source, 8000) is None:
        among(show.source, checkpoint.examples, "source")
    for name, choices in {name: processor.tokenizer.prompts().get(name) for name in show.prompt}.items():
        among(name, processor.tokenizer.prompts(), "prompt")
        among(show.prompt[name], choices or (), name)
    chosen = [Head(kind, *head) for kind, head in show.heads.items()]
    for head in (*chosen, *(Head(*head) for head in show.off)):
        among(head.layer, range(layers_of(head.kind, network.config)), f"{head.kind}: layer")
        among(head.head, range(-1 if head in chosen else 0, network.config.heads), f"{head.kind}: head")
    if show.inside.stop:
        among(show.inside.stop, [stop.name for stop in route(network)], "stop")
        among(show.inside.layer, range(layers_of(show.inside.stop.partition(".")[0], network.config)), "layer")
    if show.snapshot is not None:
        among(show.snapshot, checkpoint.snapshots, "snapshot")
