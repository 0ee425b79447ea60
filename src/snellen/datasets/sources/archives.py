"""A zip file on the web, unpacked once into the cache."""

import logging
import tempfile
from pathlib import Path

from snellen.core.activity import activity
from snellen.core.errors import InputError
from snellen.datasets.sources.urls import cache_path, is_offline

_TIMEOUT_SECONDS = 30


def unpacked(url: str) -> Path:
    """Download and unpack the archive if it isn't cached, and return its folder."""
    place = cache_path(url)
    folder = place.parent.with_name("archives") / place.name
    if not folder.is_dir():
        if is_offline():
            raise InputError(f"{url} couldn't be downloaded: HF_HUB_OFFLINE is set")
        logging.getLogger("snellen").info("downloading %s", url)
        with activity(f"downloading {url}"):
            _download(url, folder)
    return folder


def _download(url: str, folder: Path) -> None:
    import shutil
    import zlib
    from http.client import HTTPException
    from urllib.request import urlopen
    from zipfile import BadZipFile, ZipFile

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            with Path(scratch, "zip").open("w+b") as file:
                with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
                    shutil.copyfileobj(response, file)
                ZipFile(file).extractall(Path(scratch, "contents"))
            if not folder.is_dir():  # Another process may have been quicker.
                Path(scratch, "contents").rename(folder)
    except (OSError, HTTPException, BadZipFile, zlib.error) as error:
        raise InputError(f"{url} couldn't be downloaded: {error}") from None
