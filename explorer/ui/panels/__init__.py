"""The parts of the page, and what their buttons do."""
