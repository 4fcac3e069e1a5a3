"""Right answers to all the exercises, in whole-tensor operations."""

import math

import torch

import explorer


@explorer.part
def attention(query, key, value, mask):
    scores = query @ key.transpose(-2, -1) / math.sqrt(query.size(-1))
    scores = scores.masked_fill(~mask, -math.inf)
    weights = scores.softmax(dim=-1)
    return weights @ value, weights


@explorer.part
def look_ahead_mask(length):
    return torch.ones(length, length, dtype=torch.bool).tril()


@explorer.part
def sinusoidal_positions(length, width, base):
    angles = torch.arange(length)[:, None] / base ** (torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


@explorer.part
def layer_norm(x, gain, bias):
    mean = x.mean(dim=-1, keepdim=True)
    variance = x.var(dim=-1, keepdim=True, correction=0)
    return (x - mean) / (variance + 1e-5).sqrt() * gain + bias


@explorer.part
def split_heads(x, heads):
    batch, length, _ = x.shape
    return x.view(batch, length, heads, -1).transpose(1, 2)


@explorer.part
def join_heads(x):
    batch, _, length, _ = x.shape
    return x.transpose(1, 2).reshape(batch, length, -1)


@explorer.part
def feed_forward(x, w1, b1, w2, b2):
    return torch.relu(x @ w1 + b1) @ w2 + b2


def teacher_forcing(targets, begin, end, pad):
    longest = max(map(len, targets))
    rows = torch.tensor([[begin, *target, end] + [pad] * (longest - len(target)) for target in targets])
    return rows[:, :-1], rows[:, 1:]


def loss(logits, answers, pad):
    return torch.nn.functional.cross_entropy(logits.flatten(0, 1), answers.flatten(), ignore_index=pad)


@explorer.decoder
def my_greedy(model):
    tokens = []
    while len(tokens) < model.limit:
        token = int(model.next_token(tokens).argmax())
        if token == model.end:
            break
        tokens.append(token)
    return tokens


@explorer.decoder
def beam_search(model, width=4):
    live, finished = [(0.0, [])], []
    while live and len(live[0][1]) < model.limit:
        totals = model.next_token_for_each([tokens for _, tokens in live])
        totals += torch.tensor([[total] for total, _ in live])
        best, places = totals.flatten().topk(width)
        branches = [divmod(place, totals.size(1)) for place in places.tolist()]
        extended = [
            (total, [*live[row][1], token]) for total, (row, token) in zip(best.tolist(), branches, strict=True)
        ]
        finished += [(total, tokens[:-1]) for total, tokens in extended if tokens[-1] == model.end]
        live = [branch for branch in extended if branch[1][-1] != model.end]
    return max(finished or live)[1]


@explorer.decoder
def mask_predict(model, passes=4):
    length = int(model.lengths().argmax())
    confidence, slots = model.fill([model.blank] * length).max(dim=-1)
    for done in range(1, passes):
        worst = confidence.argsort()[: max(1, length * (passes - done) // passes)]
        slots[worst] = model.blank
        sure, likeliest = model.fill(slots).max(dim=-1)
        slots[worst] = likeliest[worst]
        confidence[worst] = sure[worst]
    return slots
