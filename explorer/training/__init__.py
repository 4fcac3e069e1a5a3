"""Training as a resumable generator, and the scores that judge it."""
