"""An encoder-decoder Transformer, after "Attention Is All You Need" (Vaswani et al., 2017), in plain PyTorch.

From tokens to a training step:

    model = Transformer(ModelConfig(), vocabulary=20)
    source = torch.tensor([[7, 8, 9, END]])
    target = torch.tensor([[BEGIN, 9, 8, 7, END]])
    logits = model(source, target[:, :-1])  # [batch, position, vocabulary]
    loss = cross_entropy(logits[0], target[0, 1:])  # each position should predict the token after it
    loss.backward()

Read these in order. The numbers are the paper's sections.

    transformer.py            the whole model, from tokens to logits (3)
    layers.py                 an encoder layer, a decoder layer, Add & Norm, feed-forward (3.1, 3.3)
    attention.py              the attention formula, and its heads (3.2)
    masks.py                  what attention may not look at (3.2.3)
    embedding.py              tokens to vectors and back (3.4)
    positions/sinusoidal.py   how the model learns of order (3.5)
    loss.py                   what training makes small (5)

Then go on to `decoding/model.py` and `decoding/greedy.py`, which turn logits into an output.

On a first reading, skip every line marked "not in the paper", and everything about `probe`: `probe("name", x)` returns
`x` and lets the app draw it, and `probe.at("encoder")` only puts "encoder." before the names that follow.

The defaults in `config.py` differ from the paper's, so that a small model learns in seconds: the norm comes before
each sublayer, there is no dropout, and the sinusoids turn faster. The `paper` preset has the paper's settings.
"""
