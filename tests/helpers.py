"""Things that several test files make."""

import asyncio
import io
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

import numpy as np
import torch

from explorer.data.processor import Source
from explorer.data.tokenizers import END
from explorer.inference.engine import TrainingRange
from explorer.inference.speedups import speed_up
from explorer.model.config import ModelConfig
from explorer.model.transformer import Transformer
from explorer.tasks.speech import spoken_example
from explorer.training.batches import make_batch

HOSTILE = ["<s>", "a<b<c", "${1+1}", "C:\\users", "</script>", "{{7*7}}", "<img/src=x>", "=1+1"]
WORDS = ["".join(letters) for letters in itertools.product("bdkm", "aeio", "nst")]


SMALL = {"layers": 1, "width": 8, "heads": 1, "feed_forward": 8, "max_length": 16, "device": "cpu"}


def weights(model):
    return model.checkpoint.engine.network.state_dict()


def network(vocabulary=20, audio=None, quick=True, **settings):
    """Random in every weight: a zero bias or a gain of 1 could hide a mistake."""
    torch.manual_seed(0)
    made = Transformer(ModelConfig(**{"width": 16, "heads": 2, "feed_forward": 24} | settings), vocabulary, audio)
    with torch.no_grad():
        for weight in made.parameters():
            weight += 0.1 * torch.randn_like(weight)
    return (speed_up(made) if quick else made).eval().requires_grad_(False)


def batch_of(targets, mode, seed=0, multiple=1):
    pairs = [(Source(torch.tensor([*target, END])), target) for target in targets]
    return make_batch(pairs, mode, TrainingRange(1, 0), 32, np.random.default_rng(seed), multiple)


def spoken(digits="314", rate=8000):
    return spoken_example(f"en:{digits}", rate)


def write_audio(path, samples, rate, codec="pcm_s16le", stereo=False):
    import av

    channels = np.stack([samples, 0.5 * samples]) if stereo else samples[None]
    layout = "stereo" if stereo else "mono"
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(channels, np.float32), format="fltp", layout=layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def write_xlsx(path, *sheets):
    import openpyxl

    book = openpyxl.Workbook()
    for index, rows in enumerate(sheets):
        sheet = book.create_sheet() if index else book.active
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def zipped(files):
    import zipfile

    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@contextmanager
def serving(handler):
    """A server on loopback; gives its address."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


def run_loop(coroutine):
    """In a thread of its own, since Playwright may have a loop running in this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


def walk(nodes):
    """Every element of a node tree."""
    for node in nodes:
        if not isinstance(node, str):
            yield node
            yield from walk(node[2])


def text_of(nodes):
    return " ".join(node if isinstance(node, str) else text_of(node[2]) for node in nodes)


def heatmaps(nodes):
    """Each heatmap's rows, by label."""
    found = []
    for _, attributes, _ in walk(nodes):
        if spec := attributes.get("heatmap"):
            values = unpack(spec["data"], "<f4").reshape(len(spec["rows"]["labels"]), -1)
            found.append(dict(zip(spec["rows"]["labels"], values, strict=True)))
    return found


def unpack(text, dtype):
    import base64

    return np.frombuffer(base64.b64decode(text), dtype)
