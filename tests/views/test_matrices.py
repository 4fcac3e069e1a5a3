"""Inside's equations are worked again with NumPy, from nothing but the numbers that they show."""

import numpy as np
import pytest
import torch

import explorer
from explorer.messages import say
from explorer.training.one_step import OneStep
from explorer.views.inside.page import Chosen, inside
from explorer.views.inside.walk import highlighted
from explorer.views.maps import Maps
from tests.helpers import text_of, walk


def equations(trace, stop, head=0):
    nodes = inside(Maps(trace), 0, (trace.passes - 1, 0, 1), Chosen(stop, 0, 1, head), say)
    return [attributes["equation"] for _, attributes, _ in walk(nodes) if "equation" in attributes]


def array(matrix):
    values = [-np.inf if value is None else value for value in matrix["values"]]
    return np.array(values).reshape(len(matrix["rows"]), len(matrix["columns"]))


def worked(equation):
    first, *others = map(array, equation["matrices"][:-1])
    if equation["link"] == "product":
        return first @ others[0] + sum(others[1:])
    if equation["link"] == "join":
        return np.hstack([first, *others])
    if equation["link"] == "softmax":
        return np.exp(first) / np.exp(first).sum(axis=1, keepdims=True)
    rules = {"{0} / √4": lambda: first / 2, "max({0}, 0)": lambda: first.clip(min=0)}
    rules |= {"{0} + {1}": lambda: first + others[0], "{0} / √4 + {1}": lambda: first / 2 + others[0]}
    return rules[equation["rule"]]()


@pytest.mark.parametrize(
    ("stop", "count"),
    [
        ("encoder.self.attention", 9),
        ("decoder.self.attention", 10),
        ("decoder.cross.attention", 9),
        ("decoder.feed_forward.feed_forward", 3),
        ("decoder.softmax", 1),
    ],
)
@pytest.mark.parametrize("positions", [None, "rotary", "relative"])
def test_on_the_blackboard_every_equation_holds(load, stop, count, positions):
    model = (
        explorer.train("blackboard", steps=3, device="cpu", positions=positions) if positions else load("blackboard")
    )
    shown = equations(model.decode("el gato negro", "teacher-forced", reference="the black cat"), stop, head=1)
    assert len(shown) == count
    for equation in shown:
        assert equation["printed"] and len(equation["signs"]) == len(equation["matrices"]) - 1
        assert array(equation["matrices"][-1]) == pytest.approx(worked(equation), abs=3e-3)


def test_the_corner_of_a_long_inputs_weights_is_the_traces(load):
    trace = load("translate").decode("Ayer por la tarde mi hermana y yo fuimos al mercado para comprar pan y queso.")
    (weights,) = (it["matrices"][-1] for it in equations(trace, "encoder.self.attention", 2) if it["link"] == "softmax")
    assert weights["shape"] == (len(trace.source),) * 2 and weights["rows"] == trace.source.tokens.labels[:12]
    assert array(weights) == pytest.approx(trace.attention("encoder")[0, 2, :12, :12], abs=1e-4)


def test_the_blackboard_has_the_papers_order_and_gets_unseen_phrases_right(load):
    config = (model := load("blackboard")).checkpoint.engine.network.config
    assert (config.norm, config.width) == ("after", 8)
    assert model.evaluate(decoders=["greedy"])[0].metrics["exact"] == 100


def test_one_step_is_what_torchs_own_sgd_does_and_leaves_the_model_alone(load):
    engine = load("blackboard").at(40).checkpoint.engine
    source, answer = engine.processor.read("el gato negro").values, engine.processor.tokenizer.encode("the black cat")
    table = engine.network.embedding.table.clone()
    step = OneStep(engine, source, answer, 0.03)
    network = step.copy()
    optimizer, read = torch.optim.SGD(network.parameters(), 0.03), torch.tensor([[1, *answer]])
    torch.nn.functional.cross_entropy(network(source[None], read)[0], torch.tensor([*answer, 2])).backward()
    optimizer.step()
    torch.testing.assert_close(step.after, network(source[None], read)[0].log_softmax(-1))
    assert step.loss(step.after) < step.loss(step.before) and engine.network.embedding.table.equal(table)
    name = "decoder.0.cross_attention.value.weight"
    up, down = step.nudged_losses(name, (2, 5))
    assert (up - down) / 0.02 == pytest.approx(float(step.gradients[name][2, 5]), abs=1e-3)


def test_the_nearest_tokens_are_those_of_the_largest_cosines(load):
    trace = (model := load("blackboard")).decode("el gato negro")
    table, token = model.checkpoint.engine.network.embedding.table.detach(), trace.source.values[1]
    order = torch.cosine_similarity(table, table[token][None]).argsort(descending=True)[1:9]
    nodes = inside(Maps(trace), 0, (0, 0, 0), Chosen("encoder.embedding", 0, 1), say)
    (shown,) = (node for node in walk(nodes) if node[1].get("id") == "nearest")
    assert text_of(shown[2][:1]).split()[1:] == trace.tokenizer.labels(order.tolist())


def test_highlighting_changes_no_character():
    def flat(node):
        return node if isinstance(node, str) else "".join(map(flat, node[2]))

    source = 'def f(x):\n    """Two\n    lines."""\n\n    return x + 1  # <b>\n'
    assert flat(highlighted(source)) == source
    assert {"keyword", "comment"} <= {node[1].get("class") for node in walk([highlighted(source)])}


def test_a_figure_holds_the_heads_weights_with_their_labels(load, refused):
    trace = load("reverse").decode("1123")
    figure = trace.figure("decoder", layer=1, head=2)
    visible = np.tril(np.ones((5, 5), bool))
    assert figure.data[0].z[visible] == pytest.approx(trace.attention("decoder")[1, 2][visible], abs=1e-4)
    assert np.isnan(figure.data[0].z[~visible]).all()
    assert figure.layout.title.text == "Masked self-attention, layer 2, head 3"
    assert trace.figure().layout.xaxis.ticktext == ("1", "1", "2", "3", "END")
    refused("setting_whole", trace.figure, "cross", 2)
