"""The Gradio app: one `gr.HTML` component that holds the page, its one server function, and the named API."""

import ipaddress
import json
import os
import secrets
import signal
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import gradio as gr
from fastapi import Response

from explorer.messages import ExplorerError, say
from explorer.settings import Setting
from explorer.ui.queue.zero_gpu import ZeroGpu
from explorer.ui.scene import Scene
from explorer.ui.server import classroom
from explorer.ui.server.endpoints import add_endpoints
from explorer.ui.server.requests import setup
from explorer.ui.server.turns import Turns
from explorer.ui.state.limits import PRIVATE, SHARED
from explorer.ui.state.site import Site
from explorer.ui.store.scratch import app_folder
from explorer.views.linker import link
from explorer.views.styles import styles

# A decoding lets go of Python's lock hundreds of times. Beside heavy work, it would by default wait 5 ms each time.
SWITCH_SECONDS = 0.0002
FROM_GRADIO = "{ server, upload, trigger }"


@dataclass(frozen=True)
class Hosting:
    classroom: bool = False  # serve the local network
    shared: bool = False  # others reach it some other way, such as through a proxy
    password: str | None = None
    certificate: str | None = None
    key: str | None = None
    lessons: Path | None = None
    device: str | None = None
    open_browser: bool = False
    address: str | None = None
    port: int | None = None
    code: Sequence[Path] = ()

    @property
    def host(self) -> str:
        return self.address or os.environ.get("GRADIO_SERVER_NAME") or ("0.0.0.0" if self.classroom else "127.0.0.1")

    @property
    def is_shared(self) -> bool:
        """Any sign that someone else can reach the app counts."""
        try:
            loopback = self.host == "localhost" or ipaddress.ip_address(self.host.strip("[]")).is_loopback
        except ValueError:
            loopback = False
        tunnel = os.environ.get("GRADIO_SHARE", "").lower() == "true"
        signs = ("SPACE_ID", "GRADIO_ROOT_PATH", "COLAB_RELEASE_TAG", "KAGGLE_KERNEL_RUN_TYPE")
        return self.shared or self.classroom or tunnel or not loopback or any(map(os.environ.get, signs))


def plotly_script() -> Path:
    """The plotly package's own copy, so that the page needs no internet."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


def build(site: Site) -> gr.Blocks:
    turns = Turns(site)

    async def ask(request: Any) -> Response:
        """Not a Gradio event: that would cost several times the decoding, and hold a connection open."""
        reply = vars(await turns.answer(request))
        return Response(json.dumps(reply, separators=(",", ":")), media_type="application/json")

    def lend(event: gr.EventData) -> None:
        """A real event, since only that carries the visitor's name to ZeroGPU."""
        if isinstance(site.jobs.trainer, ZeroGpu):
            site.jobs.trainer.lend(str(getattr(event, "ticket", "")))

    gr.set_static_paths([plotly_script()])
    given = json.dumps(setup(site, plotly_script().as_posix()), default=Scene.model_dump)
    with gr.Blocks(title="Seq2Seq Explorer", analytics_enabled=False, fill_width=True, delete_cache=(300, 900)) as page:
        whole = gr.HTML(
            html_template='<div class="s2s">Seq2Seq Explorer …</div>',
            js_on_load=f"{link('app/main.js')}.start(element.querySelector('.s2s'), {given}, {FROM_GRADIO});",
            server_functions=[ask],
            apply_default_css=False,
        )
        whole.submit(lend, api_visibility="private", show_progress="hidden", trigger_mode="multiple")
        add_endpoints(site)
    return page.queue(max_size=64, default_concurrency_limit=1)


def launch(hosting: Hosting) -> None:
    if bool(hosting.certificate) != bool(hosting.key):
        raise ExplorerError("error.certificate")
    Setting("port", int, None, True, (), 1, 65_535).check(hosting.port)
    site = Site(SHARED if hosting.is_shared else PRIVATE, hosting.device, hosting.lessons, hosting.code)
    tempfile.tempdir = str(app_folder())  # so that what libraries leave behind after a kill is removed too
    os.environ |= {
        "TMPDIR": tempfile.tempdir,
        "GRADIO_TEMP_DIR": str(site.transit.path),
        "GRADIO_ANALYTICS_ENABLED": "False",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    sys.setswitchinterval(SWITCH_SECONDS)
    page, password = build(site), (hosting.password or "").encode()
    try:
        page.launch(
            server_name=hosting.host,
            server_port=hosting.port,
            auth=(lambda _, given: secrets.compare_digest(given.encode(), password)) if password else None,
            auth_message=say("class.login"),
            ssl_certfile=hosting.certificate,
            ssl_keyfile=hosting.key,
            ssl_verify=False,  # of Gradio's call to itself at start; a classroom's certificate is self-signed
            max_file_size=site.limits.upload_megabytes << 20,
            theme=gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]),
            head=f"<style>{styles('player', 'overview', 'app')}</style>",
            footer_links=[],
            run_history=False,
            ssr_mode=False,
            enable_monitoring=False,
            state_session_capacity=200,
            inbrowser=hosting.open_browser,
            prevent_thread_lock=True,
        )
    except OSError as error:
        raise ExplorerError("error.cannot_serve", cause=str(error)) from None
    if hosting.classroom:
        site.address = classroom.announce(page.server_port, secure=bool(hosting.certificate))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as Ctrl+C, so that the scratch files are removed
    page.block_thread()
