"""The Inside tab: the architecture, and one token's real numbers at each stop on its way."""
