"""Greedy decoding: read what has been written so far, write the likeliest next token, and repeat until END."""

from explorer.decoding.decoder import Autoregressive
from explorer.decoding.model import Model, likeliest


class Greedy(Autoregressive):
    name = "greedy"

    def decode(self, model: Model) -> list[int]:
        tokens: list[int] = []
        while len(tokens) < model.limit:
            token = likeliest(model.next_token(tokens))
            if token == model.end:
                break
            tokens.append(token)
        return tokens
