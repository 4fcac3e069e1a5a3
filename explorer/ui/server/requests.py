"""Every request that the page can make, and the one place where an error becomes a message."""

import logging
import threading
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from explorer.messages import ExplorerError, say
from explorer.storage.sources import PRETRAINED
from explorer.ui.panels import (
    attention,
    compare,
    decode,
    inside,
    links,
    models,
    own_data,
    runs,
    shell,
    sidebar,
    snapshots,
    train,
)
from explorer.ui.scene import Scene
from explorer.ui.state.caches import Pending
from explorer.ui.state.site import Site
from explorer.ui.state.visit import Reply, Visit

log = logging.getLogger(__name__)
Handler = Callable[[Visit, Any], Reply]
DECODING: list[Handler] = [
    decode.trace,
    decode.head,
    decode.thumbnails,
    decode.export_page,
    attention.cell,
    inside.inside,
    snapshots.moment,
]
OTHERS: list[Handler] = [
    *(links.start, links.page_words, shell.header, shell.bar, sidebar.drawer, decode.add_clip, attention.ablation),
    *(compare.compare, compare.open_case, train.train, train.start_run, train.start_experiment, own_data.skipped_rows),
    *(compare.start_comparing, own_data.add_file, own_data.add_test, own_data.reuse_data, own_data.play_row),
    *(runs.continue_run, models.rename_model),
    *(own_data.add_data, own_data.paste_data, runs.runs, runs.stop_run, models.models, models.add_model),
    *(models.load_named, models.download_model, models.delete_model, models.publish_model),
]
HANDLERS = {handler.__name__: handler for handler in (*DECODING, *OTHERS)}
# Small models decode in Python more than in torch, so threads would only take turns, slowly. Large ones queue apart.
TURNS = {False: threading.Semaphore(1), True: threading.Semaphore(1)}


class Request(BaseModel):
    name: str
    visitor: str = Field(min_length=16, max_length=64)
    scene: Scene
    args: Any = None


def answer(site: Site, given: Any) -> Reply:
    try:
        request = Request.model_validate(given)
        handler = HANDLERS[request.name]
    except (ValidationError, KeyError):
        return Reply(error=say("error.request"))
    visit = Visit(site, request.visitor, request.scene)
    try:
        with TURNS[visit.model_name in PRETRAINED] if handler in DECODING else nullcontext():
            return handler(visit, request.args)
    except Pending as pending:
        return Reply(notice=visit.say(pending.message), again=300)
    except ExplorerError as error:
        return Reply(error=visit.say(error.message))
    except Exception:  # one visitor's odd request must not be another's problem
        log.exception("The request %r failed", request.name)
        return Reply(error=visit.say("error.unexpected"))
