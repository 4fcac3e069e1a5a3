"""Answers the page's requests. This is the one place where an error becomes a message."""

import logging
import threading
from contextlib import nullcontext
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from explorer.messages import LANGUAGES, ExplorerError, Voice, say
from explorer.ui.panels import decode, share  # noqa: F401 - importing them registers their actions
from explorer.ui.panels.layout import layout
from explorer.ui.panels.registry import HANDLERS
from explorer.ui.scene import TRACED, Scene, Shown, only
from explorer.ui.state.caches import Pending
from explorer.ui.state.replies import Reply, Setup
from explorer.ui.state.site import Site
from explorer.ui.state.visit import Visit
from explorer.views.player import glossary, words

log = logging.getLogger(__name__)
# Small models decode in Python more than in torch, so threads would only take turns, slowly. Large ones queue apart.
TURNS = {False: threading.Semaphore(1), True: threading.Semaphore(1)}


class PageRequest(BaseModel):
    name: str
    visitor: str = Field(min_length=16, max_length=64)
    scene: dict[str, Any]
    args: Any = None


def setup(site: Site, plotly: str) -> Setup:
    """It comes with the page, which can thus speak to the user even if no request gets through."""
    return {
        "layout": layout(),
        "scene": Scene(),
        "traced": list(TRACED),
        "shown": list(Shown.model_fields),
        "link_version": share.VERSION,
        "words": {language: words(Voice(language)) for language in LANGUAGES},
        "glossary": {language: glossary(Voice(language)) for language in LANGUAGES},
        "upload_megabytes": site.limits.upload_megabytes,
        "code_milliseconds": (3000 if site.limits.shared else 300) if site.code.current().files else 0,
        "plotly": plotly,
        "start": site.start,
    }


def answer(site: Site, given: Any) -> Reply:
    try:
        request = PageRequest.model_validate(given)
        handler = HANDLERS[request.name]
        scene = Scene.model_validate(request.scene if handler.needs is None else only(request.scene, handler.needs))
    except (ValidationError, KeyError):
        return Reply(error=say("error.request"), start=site.start)
    visit = Visit(site, request.visitor, scene)
    try:
        with TURNS[visit.model_name in site.pretrained] if handler.decodes else nullcontext():
            reply = handler.answer(visit, request.args)
    except Pending as pending:
        reply = Reply(notice=visit.say(pending.message), again=300)
    except ExplorerError as error:
        reply = Reply(error=visit.say(error.message))
    except Exception:  # one visitor's odd request must not be another's problem
        log.exception("The request %r failed", request.name)
        reply = Reply(error=visit.say("error.unexpected"))
    reply.start = site.start
    return reply
