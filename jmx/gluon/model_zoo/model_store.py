"""The weight files that MXNet published, kept in a folder on this machine."""

from __future__ import annotations

import importlib.resources
import os
import pathlib
import tempfile
import zipfile
from typing import Any

from jmx.base import MXNetValueError, data_dir
from jmx.gluon.downloads import DownloadError, _get_repo_file_url, check_sha1, download

__all__ = ["get_model_file", "purge"]

_listing = importlib.resources.files(__package__).joinpath("published.sha1").read_text()
_model_sha1 = {name: digest for digest, name in map(str.split, _listing.splitlines())}


def short_hash(name: str) -> str:
    if name not in _model_sha1:
        raise MXNetValueError(f"no weights were published for {name!r}")
    return _model_sha1[name][:8]


def _folder(root: Any) -> pathlib.Path:
    return pathlib.Path(root or pathlib.Path(data_dir(), "models")).expanduser()


def get_model_file(name: str, root: Any = None) -> str:
    """The path of a model's weights in `root` (by default `~/.mxnet/models`), fetched if missing or damaged."""
    path, digest = _folder(root) / f"{name}-{short_hash(name)}.params", _model_sha1[name]
    if path.exists() and check_sha1(path, digest):
        return str(path)
    url = _get_repo_file_url("gluon/models", f"{path.stem}.zip")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        try:
            with zipfile.ZipFile(download(url, scratch)) as archive:
                unpacked = archive.extract(path.name, scratch)
        except (zipfile.BadZipFile, KeyError) as error:
            raise DownloadError(f"{url} is not an archive of {path.name}: {error}") from None
        if not check_sha1(unpacked, digest):
            raise DownloadError(f"{path.name} from {url} does not have the published SHA-1 {digest}")
        os.replace(unpacked, path)
    return str(path)


def purge(root: Any = None) -> None:
    """Delete the published weight files from `root`, and no other."""
    for name in _model_sha1:
        (_folder(root) / f"{name}-{short_hash(name)}.params").unlink(missing_ok=True)
