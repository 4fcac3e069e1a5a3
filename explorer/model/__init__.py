"""The encoder-decoder Transformer of "Attention Is All You Need" (Vaswani et al., 2017), in plain PyTorch.

Read in this order. The numbers are the paper's sections.

    transformer.py   the whole model, from tokens to logits (3)
    layers.py        an encoder layer, a decoder layer, Add & Norm, feed-forward (3.1, 3.3)
    attention.py     the attention formula, and its heads (3.2)
    masks.py         what attention may not look at (3.2.3)
    embedding.py     tokens to vectors and back (3.4)
    positions/       how the model learns of order; the paper's way is sinusoidal.py (3.5)
    loss.py          what training makes small (5)

The other files can wait: config.py (sizes and switches), probe.py (looking inside), cache.py (not computing twice),
audio.py (sound as input), and modes.py and length.py (non-autoregressive decoding).

On a first reading, take `probe("name", x)` for plain `x`: it only lets the app see that tensor.
"""
