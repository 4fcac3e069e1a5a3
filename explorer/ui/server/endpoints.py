"""The two functions that `gradio_client` can call, on the bundled and the pretrained models."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import gradio as gr

from explorer.inference.trace import Trace
from explorer.messages import ExplorerError
from explorer.own_code.marks import PART_NAMES
from explorer.storage.sources import PRETRAINED
from explorer.ui.scene import LaneChoice, Scene
from explorer.ui.server.effort import is_heavy
from explorer.ui.state.site import Site
from explorer.ui.state.visit import Visit
from explorer.ui.state.work import Pending

T = TypeVar("T")
MOST_WEIGHTS = 2_000_000  # in one reply


def patiently(ask: Callable[[], T]) -> T:
    """Gradio runs one call of an endpoint at a time, so this holds one thread at most."""
    while True:
        try:
            return ask()
        except Pending:
            time.sleep(0.05)


def add_endpoints(site: Site) -> None:
    def traced(model: str, source: str, decoder: str, options: dict[str, Any] | None, audio: Any) -> Trace:
        known = [*site.bundled, *PRETRAINED]
        if model not in known:
            raise ExplorerError("error.model_unknown", name=model, known=", ".join(known))
        visit = Visit(site, "", Scene(model=model, source=source, own_parts=dict.fromkeys(PART_NAMES, False)))
        engine = patiently(lambda: visit.checkpoint.engine)
        options = dict(options or {})
        visit.scene.prompt = {
            name: options.pop(name) for name in engine.processor.tokenizer.prompts().keys() & options.keys()
        }
        engine.decoder(decoder, **options)  # the page would pass over what does not fit; a program is told
        visit.scene.lanes = (LaneChoice.model_construct(decoder=decoder, options=options, per_input={}), LaneChoice())
        if audio:
            visit.scene.clip = visit.visitor.add_clip(visit.receive(audio))

        def work(_: object = None) -> Trace:
            return visit.maps(*visit.choice(0), (), None).trace

        key = object()
        return patiently(lambda: site.decoding.get(key, work, "wait.decoding")) if is_heavy(visit) else work()

    def decode(model: str, source: str, decoder: str, options: dict[str, Any], audio: Any = None) -> dict[str, Any]:
        """Decode a text or a recording. Returns the text, its tokens, the passes it took and any notes."""
        try:
            trace = traced(model, source, decoder, options, audio)
        except ExplorerError as error:
            raise gr.Error(str(error), print_exception=False) from None
        return {
            "text": trace.text,
            "tokens": trace.tokens,
            "passes": trace.passes,
            "notes": list(map(str, trace.notes)),
        }

    def attention(
        model: str, source: str, decoder: str, options: dict[str, Any], audio: Any = None, kind: str = "cross"
    ) -> list[Any]:
        """Attention weights [layer, head, query, key] of the final output. `kind` is encoder, decoder or cross."""
        try:
            trace = traced(model, source, decoder, options, audio)
            config, keys = trace.replay.network.config, len(trace.pick()[1]) if kind == "decoder" else len(trace.source)
            queries = keys if kind == "encoder" else len(trace.pick()[1])
            if max(config.encoder_layers, config.decoder_layers) * config.heads * queries * keys > MOST_WEIGHTS:
                raise ExplorerError("error.reply_large", limit=MOST_WEIGHTS)
            return list(trace.attention(kind).astype(float).round(6).tolist())
        except ExplorerError as error:
            raise gr.Error(str(error), print_exception=False) from None

    with gr.Column(visible=False):  # components give the API its parameters' defaults and its file upload
        inputs = [gr.Textbox(site.bundled[0]), gr.Textbox(""), gr.Textbox("greedy"), gr.JSON({}), gr.File()]
        kind, output, button = gr.Textbox("cross"), gr.JSON(), gr.Button()
    button.click(decode, inputs, output, api_name="decode")
    button.click(attention, [*inputs, kind], output, api_name="attention")
