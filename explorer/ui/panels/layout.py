"""Where each panel stands in the page."""

from explorer.ui.panels.bar import bar
from explorer.ui.panels.code import code
from explorer.ui.panels.compare import compare
from explorer.ui.panels.fine_tuning import tuning
from explorer.ui.panels.header import header
from explorer.ui.panels.inside import inside
from explorer.ui.panels.models import models
from explorer.ui.panels.runs import runs
from explorer.ui.panels.sidebar import sidebar
from explorer.ui.panels.snapshots import snapshots
from explorer.ui.panels.train import experiments, train
from explorer.views.nodes import Node, h


def layout() -> list[Node]:
    main = h(
        "main",
        bar.place(),
        code.place(),
        h("div#messages", owned=True, role="alert"),
        h("p.hint#loading", owned=True),
        h("div#player", owned=True, hidden=True),
        inside.place(tab="inside"),
        compare.place(tab="compare"),
        h(
            "div.train",
            (part.place() for part in (train, runs, tuning, experiments, snapshots, models)),
            data_tab="train",
        ),
    )
    return [header.place("header"), h("div.columns", main, sidebar.place("aside"))]
