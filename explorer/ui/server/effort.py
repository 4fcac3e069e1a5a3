"""Whether decoding a scene would keep other visitors waiting. It is judged before any of it is done."""

from contextlib import suppress

from explorer.messages import ExplorerError
from explorer.settings import settings_of
from explorer.ui.scene import LaneChoice
from explorer.ui.state.visit import Visit

LIGHT = 60  # source tokens, times the outputs that are kept in the running: about a tenth of a second


def breadth(visit: Visit, lane: LaneChoice) -> int:
    """A lane that is wrongly set up is refused at once, which is light work."""
    engine = visit.checkpoint.engine
    with suppress(ExplorerError):
        if kind := engine.decoder_classes.get(lane.decoder or ""):
            options = {name: value for name, value in lane.options.items() if name in settings_of(kind)}
            return engine.decoder(kind.name, **options).breadth
    return 1


def is_heavy(visit: Visit) -> bool:
    if visit.model_name in visit.site.pretrained or (visit.site.limits.shared and visit.code.files):
        return True
    try:
        engine = visit.checkpoint.engine
    except ExplorerError:
        return False
    text = visit.text[: 100 * engine.processor.max_length]
    tokens = 10 if engine.processor.audio else len(engine.processor.tokenizer.encode(engine.processor.clean(text)))
    return not engine.small or tokens * max(breadth(visit, lane) for lane in visit.scene.lanes) > LIGHT
