"""Fetching files, whole and checked or not at all."""

from __future__ import annotations

import hashlib
import os
import urllib.parse
import warnings
from typing import Any

from jmx.base import MXNetAssertionError, MXNetError
from jmx.formats.atomic import atomic_write

_MXNET_REPOSITORY = "https://apache-mxnet.s3-accelerate.dualstack.amazonaws.com/"
_TIMEOUT_SECONDS, _CHUNK_BYTES = 60, 1 << 20


class DownloadError(MXNetError, OSError):
    """A file could not be fetched, or is not the one that was expected."""


def _get_repo_url() -> str:
    """Where MXNet publishes its files, or the mirror that `MXNET_GLUON_REPO` names."""
    return os.environ.get("MXNET_GLUON_REPO", _MXNET_REPOSITORY).removesuffix("/") + "/"


def _get_repo_file_url(namespace: str, filename: str) -> str:
    return f"{_get_repo_url()}{namespace}/{filename}"


def check_sha1(filename: Any, sha1_hash: str) -> bool:
    """Whether the file has this SHA-1, in hexadecimal."""
    with open(filename, "rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest() == sha1_hash.lower()


def download(
    url: str,
    path: Any = None,
    overwrite: bool = False,
    sha1_hash: str | None = None,
    retries: int = 5,
    verify_ssl: bool = True,
) -> str:
    """Fetch `url` to the file or into the folder `path`, and give the file's name.

    A file that is there already is kept, unless `overwrite` is set or it fails `sha1_hash`.
    """
    import requests

    if retries < 0:
        raise MXNetAssertionError(f"retries must not be negative, but is {retries}")
    target = os.path.expanduser(path or "")
    if not os.path.basename(target) or os.path.isdir(target):
        name = os.path.basename(urllib.parse.urlsplit(url).path)
        if name in ("", ".", ".."):
            raise MXNetAssertionError(f"{url} names no file; give the file's name as path")
        target = os.path.join(target, name)
    if not verify_ssl:
        warnings.warn(f"Unverified HTTPS request: the certificate of {url} is not checked", stacklevel=2)
    if os.path.exists(target) and not overwrite and (not sha1_hash or check_sha1(target, sha1_hash)):
        return target
    os.makedirs(os.path.dirname(target) or ".", exist_ok=True)
    for _ in range(retries + 1):
        try:
            with requests.get(url, stream=True, verify=verify_ssl, timeout=_TIMEOUT_SECONDS) as response:
                response.raise_for_status()
                _store(response, target, sha1_hash)
            return target
        except (requests.RequestException, DownloadError) as error:
            failure = str(error)
    raise DownloadError(f"cannot download {url}: {failure}")


def _store(response: Any, target: str, sha1_hash: str | None) -> None:
    digest = hashlib.sha1()
    with atomic_write(target) as file:
        for chunk in response.iter_content(_CHUNK_BYTES):
            digest.update(chunk)
            file.write(chunk)
        if sha1_hash and digest.hexdigest() != sha1_hash.lower():
            raise DownloadError(f"its SHA-1 is {digest.hexdigest()}, and not {sha1_hash}")
