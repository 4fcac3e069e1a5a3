"""The encoder-decoder Transformer. Start reading at `transformer.py`."""
