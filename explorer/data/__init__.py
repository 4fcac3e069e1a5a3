"""From what users bring to the tensors a model reads."""
