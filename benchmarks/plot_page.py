"""The peer for the page: the same model, with its three heatmaps in `gr.Plot`. With `empty`, a page with no model."""

import sys

import gradio as gr
import torch  # noqa: F401 - the empty page pays for this import too

with gr.Blocks() as page:
    if "empty" in sys.argv:
        gr.Markdown("# Ready")
    else:
        import plotly.graph_objects as go

        import explorer

        model, kept = explorer.load("translate", "cpu"), {"drawn": 0}

        def draw() -> list[go.Figure]:
            kept["drawn"] += 1
            trace = kept["trace"]
            maps = (
                trace.attention(kind, step=kept["drawn"] % trace.passes)[0, 0]
                for kind in ("encoder", "decoder", "cross")
            )
            return [
                go.Figure(go.Heatmap(z=weights), {"title": str(kept["drawn"]), "template": "none", "height": 300})
                for weights in maps
            ]

        def decode(text: str) -> list[go.Figure]:
            kept["trace"] = model.decode(text)
            return draw()

        source, buttons = gr.Textbox(elem_id="source"), [gr.Button(name, elem_id=name) for name in ("run", "step")]
        with gr.Row():
            plots = [gr.Plot() for _ in range(3)]
        buttons[0].click(decode, source, plots, show_progress="hidden")
        buttons[1].click(draw, None, plots, show_progress="hidden")

page.launch(run_history=False, theme=gr.themes.Base(font=["system-ui"], font_mono=["monospace"]))
