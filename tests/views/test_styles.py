"""The style sheets as they are served, against the browsers that package.json lists."""

import json
import subprocess

from explorer.messages import LANGUAGES, catalogue
from explorer.views.styles import flatten, styles
from tests.conftest import ROOT

HARMLESS = {"css-scrollbar"}  # a scroll bar keeps its usual width


def test_nested_rules_become_flat_ones_in_the_same_order():
    nested = "a, :is(b, c) { x: 1; /* } */ > d, &:hover { y: 2; } @media (z) { .dark & { w: 3; } } v: 4; }"
    assert flatten(nested + "@keyframes k { from { u: 0; } to { u: 1; } } e { t: 5; }").splitlines() == [
        "a,:is(b, c){x: 1}",
        "a > d,:is(b, c) > d,a:hover,:is(b, c):hover{y: 2;}",
        "@media (z){.dark a,.dark :is(b, c){w: 3;}}",
        "a,:is(b, c){v: 4;}",
        "@keyframes k{ from { u: 0; } to { u: 1; } }",
        "e{t: 5;}",
    ]


def test_the_oldest_browsers_can_read_the_styles_and_the_terms_patterns():
    browsers = ",".join(json.loads((ROOT / "package.json").read_bytes())["browserslist"])
    sheet, command = styles("player", "overview", "app"), [ROOT / "node_modules/.bin/doiuse", "--json", "-b", browsers]
    found = subprocess.run(command, input=sheet, capture_output=True, encoding="utf-8", check=True).stdout.splitlines()
    assert found and {it["feature"] for it in map(json.loads, found) if it["featureData"].get("missing")} <= HARMLESS
    assert "&" not in sheet
    assert not [
        text for code in LANGUAGES for key, text in catalogue(code).items() if ".forms" in key and "(?<" in text
    ]
