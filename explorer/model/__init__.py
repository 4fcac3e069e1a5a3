"""An encoder-decoder Transformer, after "Attention Is All You Need" (Vaswani et al., 2017), in plain PyTorch.

This is a whole program. It teaches a model to reverse three tokens, and then has it write the answer.

    import torch
    from explorer.model.config import ModelConfig
    from explorer.model.transformer import Transformer
    BEGIN, END = 1, 2
    model = Transformer(ModelConfig(), vocabulary=20)
    source = torch.tensor([[7, 8, 9, END]])
    target = torch.tensor([[BEGIN, 9, 8, 7, END]])
    optimizer = torch.optim.Adam(model.parameters(), lr=0.001)
    for step in range(50):
        logits = model(source, target[:, :-1])  # [batch, position, vocabulary]
        loss = torch.nn.functional.cross_entropy(logits[0], target[0, 1:])  # each position predicts the next token
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    written = [BEGIN]
    while written[-1] != END:  # greedy decoding
        logits = model(source, torch.tensor([written]))
        written.append(int(logits[0, -1].argmax()))
    assert written == [BEGIN, 9, 8, 7, END]

Read these in order. The numbers are the paper's sections.

    transformer.py            the whole model, from tokens to logits (3)
    layers.py                 an encoder layer, a decoder layer, Add & Norm, feed-forward (3.1, 3.3)
    attention.py              the attention formula, and its heads (3.2)
    masks.py                  what attention may not look at (3.2.3)
    embedding.py              tokens to vectors and back (3.4)
    positions/sinusoidal.py   how the model learns of order (3.5)
    loss.py                   what training makes small (5)

    cache.py                  what is kept from one generated token to the next

Then go on to `decoding/model.py` and `decoding/greedy.py`, which turn logits into an output. The app's own training
step, with batches and a schedule, is in `training/step.py`.

On a first reading, pass over `probe`: `x = probe("name", x)` leaves `x` as it is, and lets the app draw it. Pass over
what is marked "not in the paper" too.

The defaults in `config.py` differ from the paper's, so that a small model learns in seconds: the norm comes before
each sublayer, there is no dropout, and the sinusoids turn faster. The `paper` preset has the paper's settings.
"""
