"""What runs the decoders: batching, recording, traces, replay, and speed-ups."""
