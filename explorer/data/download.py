"""Public data sets, fetched once into the user's cache."""

import os
import ssl
import tempfile
import urllib.request
import zipfile
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path

from explorer import __version__
from explorer.messages import ExplorerError

OnDownload = Callable[[str, int, int], None]  # file name, bytes so far, bytes in all (0 if unknown)


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("SEQ2SEQ_EXPLORER_CACHE") or user_cache_path("seq2seq-explorer"))


def fetch_zip(url: str, name: str, on_download: OnDownload) -> Path:
    """The cached file. It appears only once it is whole, so a broken download is never taken for the data."""
    path = cache_folder() / name
    if path.exists():
        return path
    import certifi

    trusted = ssl.create_default_context()
    trusted.load_verify_locations(certifi.where())  # python.org's build for macOS comes with no certificates
    request = urllib.request.Request(url, headers={"User-Agent": f"seq2seq-explorer/{__version__}"})
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            partial = Path(scratch, name)
            with urllib.request.urlopen(request, timeout=30, context=trusted) as response, partial.open("wb") as file:
                total = int(response.headers.get("Content-Length", 0))
                while chunk := response.read(1 << 18):
                    file.write(chunk)
                    on_download(name, file.tell(), total)
            with zipfile.ZipFile(partial) as archive:
                if archive.testzip():
                    raise zipfile.BadZipFile
            partial.replace(path)
    except (OSError, HTTPException, zipfile.BadZipFile) as error:
        raise ExplorerError("error.download", url=url, path=str(path), cause=str(error)) from None
    return path
