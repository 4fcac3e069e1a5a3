"""No positions at all, to show what they are for: the model then cannot tell "dog bites man" from "man bites dog"."""

from explorer.model.positions.base import Positions

SCHEME = Positions
