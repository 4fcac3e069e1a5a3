"""Right answers to all the exercises, written another way: with loops, lists, NumPy and changes in place."""

import math

import numpy as np
import torch

import explorer


@explorer.part
def attention(q, k, v, allowed):
    q /= k.shape[3] ** 0.5
    scores = torch.where(allowed, torch.einsum("bhqd,bhkd->bhqk", q, k), -1e9)
    powers = (scores - scores.amax(3, keepdim=True)).exp()
    weights = powers / powers.sum(3, keepdim=True)
    return [torch.einsum("bhqk,bhkd->bhqd", weights, v), weights]


@explorer.part
def look_ahead_mask(n):
    return np.array([[key <= query for key in range(n)] for query in range(n)])


@explorer.part
def sinusoidal_positions(length, width, base):
    table = np.zeros((length, width))
    for p in range(length):
        for i in range(width // 2):
            angle = p / base ** (2 * i / width)
            table[p, 2 * i], table[p, 2 * i + 1] = math.sin(angle), math.cos(angle)
    return table


@explorer.part
def layer_norm(x, gain, bias):
    centred = x - x.sum(2, keepdim=True) / x.shape[2]
    return bias + gain * centred * torch.rsqrt((centred**2).mean(2, keepdim=True) + 0.00001)


@explorer.part
def split_heads(x, heads):
    return torch.stack(x.chunk(heads, dim=2), dim=1)


@explorer.part
def join_heads(x):
    return torch.cat([x[:, head] for head in range(x.shape[1])], dim=2)


@explorer.part
def feed_forward(x, w1, b1, w2, b2):
    hidden = torch.nn.functional.linear(x, w1.T, b1).clamp(min=0)
    return torch.nn.functional.linear(hidden, w2.T, b2)


def teacher_forcing(targets, begin, end, pad):
    reads, answers, size = [], [], max(len(target) for target in targets) + 1
    for target in targets:
        reads.append(([begin] + target + [pad] * size)[:size])
        target.append(end)
        answers.append((target + [pad] * size)[:size])
    return reads, answers


def loss(logits, answers, pad):
    losses = []
    for row, answer in zip(logits.flatten(0, 1).tolist(), answers.flatten().tolist(), strict=True):
        if answer != pad:
            losses.append(math.log(sum(map(math.exp, row))) - row[answer])
    return sum(losses) / len(losses)


@explorer.decoder
def greedy(model):
    tokens = torch.zeros(0, dtype=torch.long)
    for _ in range(model.limit):
        tokens = torch.cat([tokens, model.next_token(tokens).topk(1).indices])
        if tokens[-1] == model.end:
            return tokens[:-1]
    return tokens


@explorer.decoder
def beam_search(model, width=4):
    """Finished outputs keep their place in the beam, which can only crowd out those that could not win."""
    beam, seen = {(): 0.0}, {}
    for _ in range(model.limit):
        extended = {tokens: total for tokens, total in beam.items() if model.end in tokens}
        for tokens in beam.keys() - extended.keys():
            for token, value in enumerate(model.next_token(tokens).tolist()):
                extended[(*tokens, token)] = beam[tokens] + value
        beam = dict(sorted(extended.items(), key=lambda entry: -entry[1])[:width])
        seen.update(beam)
    finished = [tokens for tokens in seen if model.end in tokens]
    return [token for token in max(finished or beam, key=seen.get) if token != model.end]


@explorer.decoder
def mask_predict(model, passes=4):
    length = model.lengths().numpy().argmax()
    slots, confidence = [model.blank] * length, [-math.inf] * length
    for t in range(passes):
        blanked = sorted(range(length), key=confidence.__getitem__)[: max(1, length * (passes - t) // passes)]
        table = model.fill([model.blank if slot in blanked else slots[slot] for slot in range(length)]).numpy()
        for slot in blanked:
            slots[slot], confidence[slot] = table[slot].argmax(), table[slot].max()
    return slots
