import functools
import hashlib
import http.server
import pathlib
import threading
import zipfile

import numpy as np
import pytest

import jmx as mx
from jmx import nd
from jmx.gluon import utils
from jmx.gluon.model_zoo import model_store, vision


def sha1(data):
    return hashlib.sha1(data).hexdigest()


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder, and the address at which this process serves it."""
    folder = tmp_path / "site"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("MXNET_GLUON_REPO", address)
        yield folder, address
        server.shutdown()


def test_a_batch_is_split_across_contexts():
    contexts = [mx.cpu(i) for i in range(3)]
    parts = utils.split_and_load(np.arange(8).reshape(1, 8), contexts, batch_axis=1, even_split=False)
    assert [part.asnumpy().tolist() for part in parts] == [[[0, 1, 2]], [[3, 4, 5]], [[6, 7]]]
    assert [part.context for part in parts] == contexts
    with pytest.raises(ValueError, match="even_split=False"):
        utils.split_data(nd.ones(8), 3)


@pytest.mark.parametrize(("limit", "factor"), [(50, 0.1), (1000, 1)])
def test_clipping_scales_all_arrays_alike(limit, factor):
    arrays = [nd.array([300], dtype="float16"), nd.array([400], mx.cpu(1))]
    assert utils.clip_global_norm(arrays, limit) == 500
    np.testing.assert_allclose([each.asscalar() for each in arrays], [300 * factor, 400 * factor], rtol=1e-3)


def test_clipping_without_the_check_reads_nothing():
    array = nd.LRN(nd.ones((1, 1, 1, 1)), nsize=1) * np.nan
    before = mx.engine.counters().cuts
    assert isinstance(utils.clip_global_norm([array], 1, check_isfinite=False), nd.NDArray)
    assert mx.engine.counters().cuts == before
    with pytest.warns(UserWarning, match="nan"):
        utils.clip_global_norm([array], 1)


def test_a_download_is_kept_until_it_fails_its_checksum(site, tmp_path):
    folder, address = site
    (folder / "a.txt").write_bytes(b"one")
    path = pathlib.Path(utils.download(f"{address}/a.txt?v=1", tmp_path, sha1_hash=sha1(b"one").upper()))
    (folder / "a.txt").write_bytes(b"two")
    assert utils.download(f"{address}/a.txt", path) == str(tmp_path / "a.txt")
    assert path.read_bytes() == b"one"
    utils.download(f"{address}/a.txt", path, sha1_hash=sha1(b"two"))
    assert path.read_bytes() == b"two"


@pytest.mark.parametrize(("name", "message"), [("a.txt", "its SHA-1 is"), ("missing.txt", "404")])
def test_a_failed_download_leaves_the_old_file(site, tmp_path, name, message):
    folder, address = site
    (folder / "a.txt").write_bytes(b"wrong")
    path = tmp_path / "into" / "a.txt"
    path.parent.mkdir()
    path.write_bytes(b"old")
    with pytest.raises(OSError, match=message):
        utils.download(f"{address}/{name}", path, sha1_hash=sha1(b"new"), retries=1)
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], b"old")


def test_pretrained_weights_are_fetched_checked_and_kept(site, tmp_path, monkeypatch):
    name, root, saved = "squeezenet1.1", tmp_path / "models", tmp_path / "saved.params"
    nd.save(
        saved,
        {
            key: nd.full([size or 1 for size in each.shape], 2)
            for key, each in vision.get_model(name)._collect_params_with_prefix().items()
        },
    )
    monkeypatch.setitem(model_store._model_sha1, name, sha1(saved.read_bytes()))
    stem = f"{name}-{model_store.short_hash(name)}"
    archive = site[0] / f"gluon/models/{stem}.zip"
    archive.parent.mkdir(parents=True)

    def publish(data):
        with zipfile.ZipFile(archive, "w") as file:
            file.writestr(f"{stem}.params", data)

    publish(b"other")
    with pytest.raises(mx.MXNetError, match="published SHA-1"):
        vision.get_model(name, pretrained=True, root=root)
    publish(saved.read_bytes())
    vision.get_model(name, pretrained=True, root=root)
    archive.unlink()
    assert vision.squeezenet1_1(True, root=root).output[0].bias.data().asnumpy().tolist() == [2] * 1000
    (root / "mine.params").touch()
    model_store.purge(root)
    assert [path.name for path in root.iterdir()] == ["mine.params"]
