"""Answers the page's requests. This is the one place where an error becomes a message."""

import logging
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from explorer.messages import LANGUAGES, ExplorerError, Voice
from explorer.ui.panels import decode, share  # noqa: F401 - importing them registers their actions
from explorer.ui.panels.layout import layout
from explorer.ui.panels.registry import HANDLERS, Handler
from explorer.ui.scene import TRACED, Scene, Shown, only
from explorer.ui.server.effort import is_heavy
from explorer.ui.state.replies import Reply, Setup
from explorer.ui.state.site import Site
from explorer.ui.state.visit import Visit
from explorer.ui.state.work import ASKER, Asker, Pending
from explorer.views.player import glossary, words

log = logging.getLogger(__name__)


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


def refusal(site: Site, error: ExplorerError, language: str = "en") -> Reply:
    return Reply(error=Voice(language)(error.message), start=site.start)


@dataclass(frozen=True)
class Asked:
    site: Site
    name: str
    secret: str
    scene: Scene
    args: Any

    @classmethod
    def read(cls, site: Site, given: Any) -> "Asked | None":
        try:
            request = PageRequest.model_validate(given)
            needs = HANDLERS[request.name].needs
            scene = Scene.model_validate(request.scene if needs is None else only(request.scene, needs))
        except (ValidationError, KeyError):
            return None
        return cls(site, request.name, request.visitor, scene, request.args)

    @property
    def handler(self) -> Handler:
        return HANDLERS[self.name]

    def attempt(self) -> tuple[Reply, Asker]:
        """It never waits for queued work, but says what it is waiting for."""
        visit, asker = Visit(self.site, self.secret, self.scene), Asker(self.secret)
        ASKER.set(asker)
        try:
            reply = self.decode(visit) if self.handler.decodes else self.handler.answer(visit, self.args)
        except Pending as pending:
            reply = Reply(notice=visit.say(pending.message), again=pending.again)
        except ExplorerError as error:
            reply = Reply(error=visit.say(error.message))
        except Exception:  # one visitor's odd request must not be another's problem
            log.exception("The request %r failed", self.name)
            reply = Reply(error=visit.say("error.unexpected"))
        return replace(reply, start=self.site.start), asker

    def decode(self, visit: Visit) -> Reply:
        """Light work is done at once, and heavy work in its queue, once for all who ask for the very same."""
        if not is_heavy(visit):
            return self.handler.answer(visit, self.args)
        personal = self.handler.needs is None or self.scene.clip  # a download, or the visitor's own recording
        model = (
            visit.model_name if self.site.locate(visit.model_name) else visit.model_key
        )  # a large one is not read here
        key = self.name, model, self.scene.model_dump_json(), repr(self.args), self.secret * bool(personal)
        alone = Visit(self.site, self.secret, self.scene)
        reply = self.site.decoding.get(key, lambda report: self.handler.answer(alone, self.args), "wait.decoding")
        if reply.download or reply.again:  # it holds only for the moment
            self.site.decoding.forget(key)
        return reply
