"""The Attention tab's "Why?" panel shows the numbers that the Python API gives."""

import numpy as np
import pytest

from tests.helpers import heatmaps, text_of, walk

STORY = "The cat went to the garden. The dog ran to the barn. Where is the {}?"


def shown(page, **changes):
    page.set({f"why.{name}": value for name, value in changes.items()})
    reply = page.until("why")
    assert not reply.error
    return reply.nodes


@pytest.mark.parametrize("method", ["occlusion", "gradient-x-input", "integrated-gradients"])
@pytest.mark.parametrize(("lane", "decoder", "frame"), [(0, "greedy", 4), (1, "nat-length", 0)])
def test_the_token_in_view_or_all_of_them_beside_the_head_in_view(visitor, load, method, lane, decoder, frame):
    page, trace = visitor(model="sort", source="8352"), load("sort").decode("8352", decoder)
    page.set({"at": {"lane": lane, "frame": frame, "slot": 1, "heads": {"cross": [0, 3]}}})
    assert not heatmaps(shown(page)) and "Why “3”?" in text_of(shown(page))
    looks, counts = heatmaps(shown(page, method=method))
    np.testing.assert_allclose(looks["3"], trace.attention("cross")[0, 3, 1], atol=1e-4)
    np.testing.assert_allclose(counts["3"], trace.attribution(method, slot=1), atol=1e-4)
    np.testing.assert_allclose(
        list(heatmaps(shown(page, whole=True))[1].values()), trace.attribution(method), atol=1e-4
    )


def test_another_input_or_a_head_switched_off_is_not_answered_from_the_cache(visitor):
    page = visitor(model="sort", source="8352")
    rows = []
    for change in ({}, {"source": "2358"}, {"off": [["cross", 1, 2]]}):
        page.set(change)
        rows.append(tuple(*heatmaps(shown(page, method="occlusion"))[1].values()))
    assert len(set(rows)) == 3


def test_patching_leads_to_a_token_that_the_second_input_changes(visitor, load):
    page = visitor(model="qa", source=STORY.format("cat"))
    page.set({"at.frame": 3, "at.slot": 0})
    assert "Replace one token" in text_of(shown(page, method="patching"))
    for second, words in (("The cat", "equally long"), (STORY.format("<b>"), "“<”"), ("", "Type")):
        nodes = shown(page, second=second)
        assert words in text_of(nodes) and any(node[1].get("value") == second for node in walk(nodes))
    *_, button = (node for node in walk(shown(page, second=STORY.format("dog"))) if node[0] == "button")
    assert button[2] == ["garden"] and button[1]["set"]["picks.0"]["slot"] == 2
    page.set({"at.slot": 2})
    found = load("qa").decode(STORY.format("cat")).patching(load("qa").decode(STORY.format("dog")))
    for drawn, expected in zip(heatmaps(shown(page)), (found.encoder, found.decoder), strict=True):
        np.testing.assert_allclose(list(drawn.values()), expected, atol=1e-4)
    assert "the vector at “garden” alone" in text_of(shown(page))


def test_work_past_the_budget_is_made_coarser_or_refused(visitor, monkeypatch):
    page = visitor(model="speech", language="zh")
    (fine,) = heatmaps(shown(page, method="occlusion"))[1].values()
    monkeypatch.setattr("explorer.analysis.answers.Answer.multiplications", 10**12 // 8)
    page.site.background.done.clear()
    (coarse,) = heatmaps(shown(page))[1].values()
    assert len(set(coarse)) <= 8 < len(set(fine))
    page.set({"language": "en"})
    assert "too long" in text_of(shown(page, method="integrated-gradients"))
    assert "Patching" not in text_of(shown(page, method="patching"))
