"""Fetches the data sets that old programs expect to find on the web."""

import os
import shutil
import urllib.request
from http.client import HTTPException
from urllib.error import HTTPError

from tensorlet.formats import atomic

_SECONDS_OF_SILENCE = 60


def download(url: str, path: str) -> None:
    """The file is whole or absent."""
    os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
    try:
        with (
            urllib.request.urlopen(url, timeout=_SECONDS_OF_SILENCE) as source,
            atomic.replacing(path) as file,
        ):
            shutil.copyfileobj(source, file)
            if getattr(source, "length", None):
                raise OSError(f"the last {source.length} bytes did not arrive")
    except (OSError, HTTPException) as error:
        if isinstance(error, HTTPError):
            error.close()  # It holds the connection.
        raise OSError(
            f"Cannot download {url} ({error}). Put that file at {path} yourself."
        ) from None
