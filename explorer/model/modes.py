"""One decoder does several jobs. A learned vector, added at every position, tells it which."""

from enum import IntEnum


class Mode(IntEnum):
    AR = 0  # autoregressive, as in the paper: write the next token, seeing only earlier ones
    EXACT = 1  # non-autoregressive (NAT): fill in blank slots, one for each token of the output
    CANVAS = 2  # NAT too, but there are more slots than tokens, so the rest are filled with END
    CTC = 3  # NAT too, but the spare slots may stand anywhere; see decoding/ctc.py
