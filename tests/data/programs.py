"""Small programs that run on MXNet and on jmx, each in an empty folder, and give a list of arrays.

Run this file with the Python that has MXNet 1.9.1 to write `recorded.npz` anew.
"""

import contextlib
import io
import pathlib
import random
import struct
import tempfile

import numpy as np
from PIL import Image

RECORDED = pathlib.Path(__file__).with_name("recorded.npz")
PHOTO = np.random.RandomState(0).randint(0, 256, (13, 19, 3)).astype("uint8")
MAGIC = struct.pack("<I", 0xCED7230A)
PAYLOADS = [b"", b"a", b"four", MAGIC, MAGIC * 2, b"abcd" + MAGIC + b"efgh" + MAGIC + b"i", b"a" + MAGIC]
#: For each name, the program and how far its values may differ.
PROGRAMS = {}


def program(tolerance=0.0):
    def register(function):
        PROGRAMS[function.__name__] = function, tolerance
        return function

    return register


def contents(path):
    return np.frombuffer(pathlib.Path(path).read_bytes(), np.uint8)


def encoded(pixels, kind="PNG", mode=None, **options):
    file, picture = io.BytesIO(), Image.fromarray(pixels)
    (picture.convert(mode) if mode else picture).save(file, kind, **options)
    return file.getvalue()


def turned_jpeg(pixels):
    """A JPEG whose EXIF data says to turn it a quarter clockwise."""
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(pixels, "JPEG", exif=exif)


def write_records(mx, labels, images=None, prefix="a"):
    writer = mx.recordio.MXIndexedRecordIO(f"{prefix}.idx", f"{prefix}.rec", "w")
    for key, label in enumerate(labels):
        writer.write_idx(key, mx.recordio.pack((0, label, key, 0), images[key] if images else encoded(PHOTO)))
    writer.close()
    return f"{prefix}.rec"


def write_idx(path, array):
    header = struct.pack(f">{1 + array.ndim}I", 0x800 + array.ndim, *array.shape)
    pathlib.Path(path).write_bytes(header + array.astype("uint8").tobytes())


def three_passes(batches, part="label"):
    results = []
    for _ in range(3):
        results.append(np.array([[*getattr(b, part)[0].asnumpy().ravel(), b.pad] for b in batches]))
        batches.reset()
    return results


@program()
def saved_arrays(mx):
    dtypes = ["float32", "float64", "float16", "uint8", "int32", "int8", "int64", "bool"]
    mx.nd.save("dict", {f"arg:é{each}": mx.nd.array(PHOTO[0, :2] % 128, dtype=each) for each in dtypes})
    mx.nd.save("list", [mx.nd.ones((2, 1, 3)), mx.nd.array(np.ones((0, 3)))])
    return [contents("dict"), contents("list")]


@program()
def record_files(mx):
    writer = mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "w")
    for key, payload in enumerate(
        [*PAYLOADS, *(mx.recordio.pack((0, y, 2**40, 7), b"x") for y in (1.5, [1, 2]))]
    ):
        writer.write_idx(key * 3, payload)
    writer.close()
    return [contents("a.rec"), contents("a.idx")]


@program()
def decoding(mx):
    files = [
        encoded(PHOTO, "JPEG"),
        encoded(PHOTO, mode="L"),
        encoded(PHOTO, mode="RGBA"),
        turned_jpeg(PHOTO),
    ]
    results = [mx.image.imdecode(each) for each in files]
    return [*results, mx.image.imdecode(files[0], flag=0), mx.image.imdecode(files[0], to_rgb=False)]


@program()
def resizing(mx):
    photo, transforms = mx.nd.array(PHOTO, dtype="uint8"), mx.gluon.data.vision.transforms
    results = [mx.image.imresize(photo, *size, interp) for interp in range(5) for size in [(7, 5), (21, 15)]]
    steps = [
        transforms.Resize(6, keep_ratio=True),
        transforms.CenterCrop((30, 8)),
        transforms.CropResize(1, 2, 9, 8, 4, 1),
    ]
    border = mx.image.copyMakeBorder(photo[:2, :2], 1, 0, 2, 1, values=(1, 2, 3))
    return [*results, mx.image.resize_short(photo, 6, 9), *(step(photo) for step in steps), border]


@program()
def seeded_crops(mx):
    photo = mx.nd.array(PHOTO, dtype="uint8")
    random.seed(0)
    crops = [mx.image.random_crop(photo, (5, 4)), mx.image.center_crop(photo, (5, 4))]
    crops += [
        mx.image.random_size_crop(photo, (4, 4), *each) for each in [(0.3, (0.75, 1.33)), ((1, 1), (5, 6))]
    ]
    return [each for crop in crops for each in crop]


@program(1e-3)
def seeded_augmenters(mx):
    jitters = dict.fromkeys(["brightness", "contrast", "saturation", "hue", "pca_noise", "rand_gray"], 0.4)
    options = {"rand_crop": True, "rand_mirror": True, "mean": True, "std": True, **jitters}
    random.seed(0)
    np.random.seed(0)
    chains = [mx.image.SequentialAug(mx.image.CreateAugmenter((3, 4, 5), 8, **options)) for _ in range(6)]
    return [chain(mx.nd.array(PHOTO, dtype="uint8")) for chain in chains]


@program(1e-3)
def color_operators(mx):
    photo, image = mx.nd.array(PHOTO[:3, :4]), mx.nd.image
    return [
        each(photo, 1.3, 1.3) for each in (image.random_brightness, image.random_contrast, image.random_hue)
    ]


@program(0.04)  # Before version 4.12, OpenCV warps in steps of 1/32 pixel.
def rotation(mx):
    planes = mx.nd.array(PHOTO[:5, :8].transpose(2, 0, 1) / 255)
    return [mx.image.imrotate(planes, 25, **zoom) for zoom in ({}, {"zoom_in": True}, {"zoom_out": True})]


def first_image(mx, **options):
    options = {"data_shape": (3, 5, 6), "batch_size": 1, "verbose": False, **options}
    return next(mx.io.ImageRecordIter(path_imgrec="a.rec", **options)).data[0]


@program(1e-4)
def record_iterator_crops(mx):
    write_records(mx, [0])
    settings = [
        {},
        {"resize": 8, "mirror": True, "mean_r": 100, "mean_b": 3, "std_g": 50, "scale": 0.5},
        {"pad": 2, "fill_value": 9, "data_shape": (3, 16, 4)},
        {"data_shape": (3, 14, 22), "dtype": "uint8"},
        {"min_crop_size": 9, "max_crop_size": 9},
    ]
    return [first_image(mx, **each) for each in settings]


@program(8)  # OpenCV's versions round a warp differently.
def record_iterator_warps(mx):
    write_records(mx, [0])
    settings = [{"rotate": 30}, {"min_random_scale": 0.7, "max_random_scale": 0.7}]
    return [
        first_image(mx, **each) for each in [*settings, {"min_aspect_ratio": 1.5, "max_aspect_ratio": 1.5}]
    ]


@program()
def record_iterator_turns_photos_upright(mx):
    write_records(mx, [0], [turned_jpeg(PHOTO)])
    return [first_image(mx)]


@program()
def passes_over_records(mx):
    options = {"path_imgrec": write_records(mx, range(5)), "data_shape": (3, 4, 4), "batch_size": 2}
    first, *later = three_passes(mx.io.ImageRecordIter(**options, verbose=False))
    results = [first, *(each[:, :-1] for each in later)]  # MXNet's pad may be that of an earlier batch.
    for handle in ("pad", "roll_over", "discard"):
        results += three_passes(mx.image.ImageIter(**options, path_imgidx="a.idx", last_batch_handle=handle))
    return results


@program()
def passes_over_tables(mx):
    pathlib.Path("a.csv").write_text("".join(f"{row},{row / 4}\n" for row in range(5)))
    write_idx("images", PHOTO[:7, :2, :2])
    write_idx("labels", np.arange(7))
    mnist = mx.io.MNISTIter(image="images", label="labels", batch_size=3, shuffle=False, silent=True)
    table = mx.io.CSVIter(data_csv="a.csv", data_shape=(2,), batch_size=2)
    shapes = [np.array(each.shape) for it in (mnist, table) for each in it.provide_data + it.provide_label]
    return [*three_passes(table, "data"), *three_passes(mnist, "data"), *three_passes(mnist), *shapes]


@program()
def passes_over_libsvm(mx):
    pathlib.Path("x").write_text("1 0:0.5 2:1.5\n-2.0\n3:2 qid:4 0:2 2:1 # note\n4 1:1\n5 2:7\n")
    pathlib.Path("y").write_text("".join(f"0 {row % 2}:{row + 1}\n" for row in range(5)))
    options = {"data_libsvm": "x", "data_shape": (3,), "batch_size": 2}
    plain, paired = (
        mx.io.LibSVMIter(**options),
        mx.io.LibSVMIter(**options, label_libsvm="y", label_shape=(2,)),
    )
    stypes = [[each.stype == "csr" for each in batch.data + batch.label] for batch in plain]
    plain.reset()
    return [stypes, *three_passes(plain, "data"), *three_passes(plain), *three_passes(paired)]


@program()
def detection_labels(mx):
    labels = [[3, 5, 99, *[1, 0.125, 0.25, 0.5, 0.75] * count] for count in (1, 2)]
    options = {"path_imgrec": write_records(mx, labels), "data_shape": (3, 4, 5), "batch_size": 2}
    batches = next(mx.image.ImageDetIter(**options)), next(mx.io.ImageDetRecordIter(**options, verbose=False))
    return [each for batch in batches for each in batch.data + batch.label]


def files_that_only_mxnet_writes(mx):
    dense = mx.nd.array([[0, 0, 0], [1, 0, 2], [0, 0, 3]])
    empty = [mx.nd.sparse.zeros(stype, (3, 3)) for stype in ("csr", "row_sparse")]
    sparse = [dense.tostype("csr"), dense.tostype("row_sparse"), *empty]
    mx.nd.waitall()
    mx.nd.save("sparse", sparse)
    mx.nd.save("scalar", [mx.nd.array(-7), dense])
    with mx.np_shape():
        mx.nd.save("v3", [mx.nd.array(-7), dense])
    return {name: contents(name) for name in ("sparse", "scalar", "v3")}


def as_numpy(results):
    return [each.asnumpy() if hasattr(each, "asnumpy") else np.asarray(each) for each in results]


if __name__ == "__main__":
    import mxnet

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        recorded = files_that_only_mxnet_writes(mxnet)
        for name, (function, _) in PROGRAMS.items():
            recorded |= {f"{name}.{i}": each for i, each in enumerate(as_numpy(function(mxnet)))}
    np.savez_compressed(RECORDED, **recorded)
