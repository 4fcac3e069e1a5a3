"""The user's data folder."""

import os
from pathlib import Path


def home_folder() -> Path:
    from platformdirs import user_data_path

    given = os.environ.get("SEQ2SEQ_EXPLORER_HOME")
    return Path(given).expanduser().resolve() if given else user_data_path("seq2seq-explorer", appauthor=False)
