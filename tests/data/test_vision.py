import functools
import gzip
import hashlib
import http.server
import io
import json
import pickle
import tarfile
import threading
from pathlib import Path

import numpy as np
import pytest
from data.programs import PHOTO, encoded, turned_jpeg, write_idx, write_records

import jmx as mx
from jmx import autograd, nd
from jmx.gluon import nn
from jmx.gluon.data import ArrayDataset, DataLoader, vision
from jmx.gluon.data.vision import transforms as T

SMOOTH = np.broadcast_to(np.uint8([200, 100, 50]), (16, 24, 3)).copy()


def photo(dtype="uint8"):
    return nd.array(PHOTO, dtype=dtype)


def every_transform():
    colors = [T.RandomBrightness, T.RandomContrast, T.RandomSaturation, T.RandomHue, T.RandomLighting]
    return T.Compose(
        [
            *(
                T.Resize(14, keep_ratio=True),
                T.RandomResizedCrop(12),
                T.CenterCrop(10),
                T.CropResize(1, 1, 8, 8),
            ),
            *(
                T.RandomFlipLeftRight(),
                T.RandomFlipTopBottom(),
                T.RandomApply([kind(0.2) for kind in colors], 0.9),
            ),
            *(
                T.RandomColorJitter(0.2, 0.2, 0.2, 0.2),
                T.ToTensor(),
                T.RandomRotation((-9, 9)),
                T.Normalize(0.5, 2),
            ),
        ]
    )


def test_no_image_size_makes_a_transform_or_an_augmenter_compile():
    transform = every_transform()
    augment = mx.image.SequentialAug(
        mx.image.CreateAugmenter((3, 400, 400), 420, hue=0.1, mean=True, std=True)
    )
    nd.waitall()
    before = mx.engine.counters()
    for side in (5, 50, 700):
        image = nd.array(np.resize(PHOTO, (side, side + 3, 3)), dtype="uint8")
        assert (transform(image).asnumpy().shape, augment(image).asnumpy().shape) == (
            (3, 8, 8),
            (400, 400, 3),
        )
    after = mx.engine.counters()
    assert (after.compiles, after.programs_run) == (before.compiles, before.programs_run)


def test_the_seed_repeats_the_transforms_and_they_can_be_pickled():
    def draws(transform):
        mx.random.seed(3)
        return [transform(photo()).asnumpy().tolist() for _ in range(2)]

    transform = every_transform()
    first, second = draws(transform)
    assert first != second
    assert draws(pickle.loads(pickle.dumps(transform))) == [first, second]


def test_hooks_subclasses_and_functions_take_part_in_a_composition():
    class Negated(T.ToTensor):
        def hybrid_forward(self, F, x):
            return -super().hybrid_forward(F, x)

    shapes, resize = [], T.Resize(4)
    resize.register_forward_hook(lambda block, inputs, output: shapes.append(output.shape))
    result = T.Compose([T.CenterCrop(8), resize, Negated(), lambda x: x * 255, T.Cast("int32")])(
        nd.array(SMOOTH)
    )
    assert (shapes, result.asnumpy()[:, 0, 0].tolist()) == ([(4, 4, 3)], [-200, -100, -50])


def test_inside_a_hybridized_net_the_transforms_give_the_same_pixels():
    steps = [
        T.Resize((9, 7), interpolation=2),
        T.CropResize(1, 1, 6, 5),
        T.ToTensor(),
        T.Normalize((0.1, 0.2, 0.3), 2),
    ]
    net = nn.HybridSequential()
    net.add(*steps)
    net.hybridize()
    batch = nd.stack(photo(), 255 - photo())
    with mx.engine.laziness(False):
        expected = T.Compose(steps)(batch).asnumpy()
    for _ in range(2):
        np.testing.assert_allclose(net(batch).asnumpy(), expected, atol=1e-6)


def test_gradients_flow_through_normalising_cropping_and_rotating():
    x = photo("float32")
    x.attach_grad()
    with autograd.record():
        part = mx.image.color_normalize(mx.image.fixed_crop(x, 1, 2, 3, 3), [1, 2, 3], 2)
        y = T.Compose([T.ToTensor(), T.Normalize(0, 1 / 255), T.Rotate(90)])(part)
    y.backward()
    np.testing.assert_allclose(y.asnumpy(), np.rot90(part.asnumpy()).transpose(2, 0, 1), atol=1e-3)
    np.testing.assert_allclose(
        x.grad.asnumpy(), np.pad(np.full((3, 3, 3), 0.5), [(2, 8), (1, 15), (0, 0)]), atol=1e-5
    )


def test_a_batch_made_at_once_equals_one_made_sample_by_sample():
    dataset = ArrayDataset(nd.stack(photo(), 255 - photo(), photo() / 2), np.arange(3))
    dataset = dataset.transform_first(
        T.Compose([T.Resize(5), T.ToTensor(), T.Normalize((0, 1, 2), 3)])
    ).shard(2, 0)
    for whole, stacked in zip(
        next(iter(DataLoader(dataset, 2))), next(iter(DataLoader(list(dataset), 2))), strict=True
    ):
        np.testing.assert_array_equal(whole.asnumpy(), stacked.asnumpy(), strict=True)


def test_saturation_moves_towards_the_true_grey():
    grey = nd.image.random_saturation(photo("float32"), 0, 0).asnumpy()
    np.testing.assert_allclose(grey, np.dstack([PHOTO @ [0.299, 0.587, 0.114]] * 3), rtol=1e-5)


def test_a_flip_keeps_the_middle_of_an_odd_side():
    np.testing.assert_array_equal(nd.image.flip_left_right(photo()), PHOTO[:, ::-1])


def test_augmenters_leave_their_input_alone_and_work_on_bytes():
    image = photo("float32")
    mx.image.color_normalize(mx.image.ColorJitterAug(0.5, 0.5, 0.5)(image), nd.array([1, 2, 3]))
    mx.image.color_normalize(image, nd.array([1, 2, 3]))
    np.testing.assert_array_equal(image, PHOTO)
    assert (mx.image.BrightnessJitterAug(0.5)(photo()).asnumpy() != PHOTO).any()
    np.testing.assert_array_equal(mx.image.color_normalize(photo(), 128.5), PHOTO - 128.5)


def test_an_augmenter_describes_itself():
    assert json.loads(mx.image.ColorNormalizeAug(nd.ones(1), None).dumps()) == [
        "colornormalizeaug",
        {"mean": [1], "std": None},
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: T.ToTensor()(nd.ones((4, 4))), r"ToTensor: .*height, width, channels.*\(4, 4\)"),
        (lambda: T.Normalize((1, 2, 3))(photo()), "1 value or 13"),
        (lambda: mx.image.imresize(photo(), 4, 4, 7), "interp"),
        (lambda: mx.image.imresize(photo(), 0, 4), "cannot resize"),
        (lambda: mx.image.fixed_crop(photo(), 30, 0, 4, 4), "misses"),
        (lambda: mx.image.imdecode(b""), "no image"),
        (lambda: mx.image.imdecode("cat.jpg"), "bytes of an image"),
        (lambda: mx.image.imread("cat.jpg"), r"cat\.jpg does not exist"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(mx.MXNetError, match=message):
        call()


def test_a_folder_loads_whatever_its_images_modes_and_names():
    files = {
        "a/grey.PNG": encoded(SMOOTH, mode="L"),
        "a/clear.png": encoded(SMOOTH, mode="RGBA"),
        "a/._clear.png": b"macOS",
        "a/notes.txt": b"",
        ".ipynb_checkpoints/x.png": b"",
        "猫/print é.JPG": encoded(SMOOTH, "JPEG", "CMYK"),
        "猫/turned.jpeg": turned_jpeg(SMOOTH),
        "猫/web page.jpg": b"<html>",
    }
    for name, contents in files.items():
        Path("root", name).parent.mkdir(parents=True, exist_ok=True)
        Path("root", name).write_bytes(contents)
    with pytest.warns(UserWarning, match=r"notes\.txt"):
        dataset = vision.ImageFolderDataset("root")
    images, labels = next(iter(DataLoader(dataset, 4, num_workers=1)))
    assert (dataset.synsets, labels.asnumpy().tolist(), images.shape) == (
        ["a", "猫"],
        [0, 0, 1, 1],
        (4, 16, 24, 3),
    )
    np.testing.assert_allclose(
        images.asnumpy()[:, 0, 0], [SMOOTH[0, 0], [124] * 3, SMOOTH[0, 0], SMOOTH[0, 0]], atol=3
    )
    with pytest.raises(mx.MXNetError, match=r"web page\.jpg.*sample 4"):
        list(DataLoader(dataset, 4, num_workers=1))


def test_records_load_in_workers():
    dataset = vision.ImageRecordDataset(
        write_records(mx, range(6)), flag=0, transform=lambda x, y: (x[:2, :2], y * 2)
    )
    images, labels = zip(*DataLoader(dataset, 3, num_workers=2))
    assert (images[0].shape, labels[1].asnumpy().tolist()) == ((3, 2, 2, 1), [6, 8, 10])


@pytest.fixture
def publish(monkeypatch):
    """Puts a file on a local server that stands for MXNet's, and gives its name and SHA-1."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=Path("served").resolve())
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("MXNET_GLUON_REPO", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("MXNET_HOME", "home")

        def put(namespace, name, contents):
            Path("served/gluon/dataset", namespace).mkdir(parents=True, exist_ok=True)
            Path("served/gluon/dataset", namespace, name).write_bytes(contents)
            return name, hashlib.sha1(contents).hexdigest()

        yield put
        server.shutdown()


def packed_idx(array):
    write_idx("plain", array)
    return gzip.compress(Path("plain").read_bytes())


@pytest.mark.parametrize("kind", [vision.MNIST, vision.FashionMNIST])
def test_mnist_is_downloaded_checked_kept_and_mended(kind, publish, monkeypatch):
    images, labels = PHOTO.transpose(2, 0, 1), np.array([4, 5, 6])
    data = publish(kind._namespace, kind._test_data[0], packed_idx(images))
    label = publish(kind._namespace, kind._test_label[0], packed_idx(labels))
    stored = Path("home/datasets", kind._namespace, data[0])
    with pytest.raises(OSError, match="SHA-1"):
        kind(train=False)
    assert not stored.exists()

    monkeypatch.setattr(kind, "_test_data", data)
    monkeypatch.setattr(kind, "_test_label", label)
    for _ in range(2):
        image, number = kind(train=False)[2]
        np.testing.assert_array_equal(image.asnumpy(), images[2, ..., None], strict=True)
        assert (number, number.dtype) == (6, np.int32)
        stored.write_bytes(stored.read_bytes()[:-30])


def test_files_in_the_root_are_used_though_the_server_has_none(publish):
    Path("train-images-idx3-ubyte.gz").write_bytes(packed_idx(PHOTO))
    write_idx("train-labels-idx1-ubyte", np.arange(13))
    assert list(vision.FashionMNIST(".", transform=lambda image, label: label)) == list(range(13))


@pytest.mark.parametrize(
    ("kind", "options", "labels", "expected"),
    [
        (vision.CIFAR10, {}, [7], 7),
        (vision.CIFAR100, {}, [7, 70], 7),
        (vision.CIFAR100, {"fine_label": True}, [7, 70], 70),
    ],
)
def test_cifar_is_unpacked_into_the_root_alone(kind, options, labels, expected, publish, monkeypatch):
    row, archive = bytes(labels) + bytes([1] * 1024 + [2] * 1024 + [3] * 1024), io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name in (f"batches/{kind._test_names[0]}", "batches/readme.html"):
            member = tarfile.TarInfo(name)
            member.size = 2 * len(row)
            tar.addfile(member, io.BytesIO(row * 2))
    monkeypatch.setattr(kind, "_archive_file", publish(kind._namespace, "cifar.tar.gz", archive.getvalue()))
    dataset = kind("root", train=False, **options)
    assert (len(dataset), dataset[1][0].asnumpy()[5, 5].tolist(), dataset[1][1]) == (2, [1, 2, 3], expected)
    assert {each.name for each in Path("root").iterdir()} == {"cifar.tar.gz", *kind._test_names}
