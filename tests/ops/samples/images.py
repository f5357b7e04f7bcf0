from ops.cases import between, case, integers

PHOTO, BATCH = between(0, 255, 4, 5, 3), between(0, 1, 2, 4, 3, 1)
BYTES = integers(0, 256, 4, 5, 3).astype("uint8")
NO_GRADIENT = "MXNet gives no gradient"
RANGE = {"min_factor": 0.5, "max_factor": 1.5}

EXACT = [
    case("_image_to_tensor", BYTES),
    case("_image_normalize", between(0, 1, 3, 2, 2), mean=(0.1, 0.2, 0.3), std=2),
    case("_image_normalize", between(0, 1, 2, 1, 2, 2), mean=0.5, std=0.25),
    case("_image_crop", PHOTO, x=1, y=2, width=3, height=2),
    case("_image_resize", BYTES, size=(7, 3), interp=0),
]
WITHOUT_GRADIENTS = [
    case("_image_to_tensor", BATCH).own_gradient(),
    case("_image_flip_left_right", between(0, 1, 3, 4, 3)),
    case("_image_flip_left_right", PHOTO).unlike_mxnet("it leaves the middle column of an odd width unset"),
    case("_image_flip_top_bottom", PHOTO),
    case("_image_adjust_lighting", PHOTO, alpha=(0.1, -0.2, 0.3)),
    case("_image_resize", PHOTO, size=3, keep_ratio=True),
    case("_image_resize", BATCH, size=(5, 6), interp=2).within(1e-4),
    case("_image_resize", BATCH, size=(2, 3), interp=3),
    case("_image_resize", BATCH, size=(5, 3), interp=3),
    case("_image_random_flip_left_right", PHOTO),
    case("_image_random_flip_top_bottom", PHOTO),
    case("_image_random_brightness", PHOTO, **RANGE),
    case("_image_random_contrast", PHOTO, **RANGE).within(1e-4),
    case("_image_random_saturation", PHOTO, **RANGE).within(1e-4),
    case("_image_random_hue", PHOTO, **RANGE).within(1e-4),
    case("_image_random_color_jitter", PHOTO, brightness=0.2, contrast=0.2, saturation=0, hue=0.1).within(
        1e-4
    ),
    case("_image_random_lighting", PHOTO, alpha_std=0.1),
]
CASES = EXACT + [each.better_gradient(NO_GRADIENT) for each in WITHOUT_GRADIENTS]
