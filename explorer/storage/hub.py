"""Models from and to the Hugging Face Hub."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from explorer.messages import ExplorerError
from explorer.model.config import ModelConfig
from explorer.storage import memory, pretrained
from explorer.storage.folder import CONFIG, FILES, MODEL_FILES, blaming
from explorer.storage.pretrained.files import SHARDS, SINGLE, SMALL_FILES, USUAL_FILES, weight_files

SILENT_SECONDS = 60  # after so long without an answer, an upload gives up


@contextmanager
def hub_errors(name: str, writing: bool = False) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except errors.HFValidationError:
        raise ExplorerError("error.hub_name", name=name) from None
    except errors.RemoteEntryNotFoundError:
        raise ExplorerError("error.not_a_model", name=name) from None
    except (errors.HfHubHTTPError, errors.LocalEntryNotFoundError, errors.LocalTokenNotFoundError) as error:
        answer = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if isinstance(error, errors.LocalTokenNotFoundError) or (
            answer is not None and answer.status_code in (401, 403, 404)
        ):
            raise ExplorerError("error.hub_refused" if writing else "error.hub_unknown", name=name) from None
        if answer is not None and answer.status_code < 500:
            reason = getattr(error, "server_message", None) or answer.reason_phrase
            raise ExplorerError("error.hub_reason", name=name, status=answer.status_code, reason=reason) from None
        raise ExplorerError("error.hub_offline", name=name) from None
    except ExplorerError:
        raise
    except Exception as error:  # the Hub client passes on the errors of whichever HTTP library it uses
        if isinstance(error, OSError) or type(error).__module__.startswith(("httpx", "httpcore")):
            raise ExplorerError("error.hub_offline", name=name) from None
        raise


def download(name: str, on_bytes: Callable[[int, int], None] | None = None) -> Path:
    """Only the files that we read are fetched: never a repository's code or pickles, nor a model too large."""
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        done = 0

        def update(self, n: float | None = 1) -> None:
            super().update(n or 0)
            self.done += int(n or 0)
            if on_bytes and (self.total or 0) > 100_000:  # bytes, not the count of files
                on_bytes(self.done, int(self.total or 0))

    def fetch(*patterns: str) -> Path:
        with hub_errors(name):
            return Path(snapshot_download(name, allow_patterns=list(patterns), tqdm_class=Bar))

    with hub_errors(name):
        path = Path(hf_hub_download(name, CONFIG))
    try:
        config = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise ExplorerError("error.not_a_model", name=name) from None
    if "format" in config:
        with blaming(name):
            memory.check_room(4 * ModelConfig(**config["model"]).size(), name)
        return fetch(*MODEL_FILES)
    with blaming(name):
        pretrained.check_room(config, name)
    if weight_files(path.parent) and all((path.parent / file).exists() for file in USUAL_FILES):
        return path.parent
    try:
        folder = fetch(*SMALL_FILES, SINGLE)
        return folder if weight_files(folder) else fetch(SHARDS)
    except ExplorerError:
        if weight_files(path.parent):  # they were downloaded before
            return path.parent
        raise


def publish(files: Mapping[str, bytes], name: str, private: bool, token: str | None, overwrite: bool) -> str:
    return upload(files, name, private, token, overwrite, outdated=FILES.__contains__, repo_type="model")


def upload(
    files: Mapping[str, bytes | Path],
    name: str,
    private: bool,
    token: str | None,
    overwrite: bool,
    outdated: Callable[[str], bool],
    **kind: Any,
) -> str:
    """In one commit. With no `token`, this computer's login is used. Returns the repository's id."""
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_session

    if get_session().timeout.read is None:  # left alone, the client would wait for ever
        get_session().timeout = SILENT_SECONDS
    api = HfApi(token=token or True)
    with hub_errors(name, writing=True):
        existed = api.repo_exists(
            name if "/" in name else f"{api.whoami()['name']}/{name}", repo_type=kind["repo_type"]
        )
        name = api.create_repo(name, private=private, exist_ok=True, **kind).repo_id
        there = api.repo_info(name, repo_type=kind["repo_type"])
        present = set(api.list_repo_files(name, repo_type=kind["repo_type"])) - {".gitattributes"}
        if private != bool(there.private):  # never changed here: a repository's history would go public with it
            raise ExplorerError("error.hub_public" if private else "error.hub_private", name=name)
        if existed and present and not overwrite:
            raise ExplorerError("error.hub_taken", name=name)
        added = [CommitOperationAdd(file, content) for file, content in files.items()]
        removed = [CommitOperationDelete(file) for file in sorted(present - files.keys()) if outdated(file)]
        api.create_commit(
            name, [*added, *removed], commit_message="Upload from Seq2Seq Explorer", repo_type=kind["repo_type"]
        )
    return name
