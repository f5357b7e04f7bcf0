"""The models in JAX by hand: channels last, one jitted step with its state donated, and optax.

As under `amp`, products take `dtype`, and weights, normalisation and softmax stay float32.
"""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import sizes

# In float32 all three sides multiply matrices in full, and leave convolutions to TF32.
FULL = jax.lax.Precision.HIGHEST


def scale_and_shift(width):
    return {"gamma": np.ones(width, np.float32), "beta": np.zeros(width, np.float32)}


def standardize(p, x, axes):
    x = x.astype(jnp.float32)
    mean = x.mean(axes, keepdims=True)
    variance = jnp.square(x).mean(axes, keepdims=True) - jnp.square(mean)  # In one pass, as Flax does.
    return (x - mean) * jax.lax.rsqrt(variance + 1e-5) * p["gamma"] + p["beta"], mean, variance


def dense_layer(weight, inputs, outputs):
    return {"weight": weight(outputs, inputs).T, "bias": np.zeros(outputs, np.float32)}


def dense(p, x, dtype):
    return jnp.matmul(x.astype(dtype), p["weight"].astype(dtype), precision=FULL) + p["bias"].astype(dtype)


def resnet(size, dtype):
    weight, params, statistics = sizes.weights(), {}, {}

    def add(name, inputs, outputs, kernel, bias=False):
        params[name] = scale_and_shift(outputs)
        params[name]["weight"] = weight(outputs, inputs, kernel, kernel).transpose(2, 3, 1, 0)
        params[name] |= {"bias": np.zeros(outputs, np.float32)} if bias else {}
        statistics[name] = [np.zeros(outputs, np.float32), np.ones(outputs, np.float32)]

    add("stem", 3, channels := 64, 7)
    blocks = [(stage, block) for stage, depth in enumerate((3, 4, 6, 3)) for block in range(depth)]
    for stage, block in blocks:
        name, width = f"{stage}.{block}", 64 << stage
        add(f"{name}.in", channels, width, 1, bias=True)  # The zoo's bottleneck has these two biases.
        add(f"{name}.middle", width, width, 3)
        add(f"{name}.out", width, 4 * width, 1, bias=True)
        if block == 0:
            add(f"{name}.skip", channels, 4 * width, 1)
        channels = 4 * width
    params["classes"] = dense_layer(weight, channels, size.classes)

    def apply(params, statistics, images):
        moved = {}

        def layer(name, x, stride=1):
            p = params[name]
            kernel, layouts = p["weight"].astype(dtype), ("NHWC", "HWIO", "NHWC")
            padding = [(len(kernel) // 2,) * 2] * 2
            x = jax.lax.conv_general_dilated(x, kernel, (stride,) * 2, padding, dimension_numbers=layouts)
            x, *batch = standardize(p, x + p["bias"].astype(dtype) if "bias" in p else x, (0, 1, 2))
            moved[name] = [0.9 * old + 0.1 * new.ravel() for old, new in zip(statistics[name], batch)]
            return x.astype(dtype)

        x = jax.nn.relu(layer("stem", images.astype(dtype), 2))
        padding = ((0, 0), (1, 1), (1, 1), (0, 0))
        x = jax.lax.reduce_window(x, -np.inf, jax.lax.max, (1, 3, 3, 1), (1, 2, 2, 1), padding)
        for stage, block in blocks:
            name, stride = f"{stage}.{block}", 2 if stage and not block else 1
            y = jax.nn.relu(layer(f"{name}.in", x, stride))
            y = layer(f"{name}.out", jax.nn.relu(layer(f"{name}.middle", y)))
            x = jax.nn.relu(y + (x if block else layer(f"{name}.skip", x, stride)))
        return dense(params["classes"], x.mean((1, 2)), dtype), moved

    images, labels = size.data()
    optimizer = optax.sgd(sizes.MOMENTUM_RATE, 0.9)
    return apply, params, statistics, optimizer, (images.transpose(0, 2, 3, 1), labels)


def transformer(size, dtype):
    weight, width = sizes.weights(), size.width
    params = {"words": weight(size.words, width), "places": weight(size.length, width)}
    shapes = {"qkv": (1, 3), "mix": (1, 1), "up": (1, 4), "down": (4, 1)}
    params["layers"] = [
        {
            name: dense_layer(weight, width * inputs, width * outputs)
            for name, (inputs, outputs) in shapes.items()
        }
        | {"first": scale_and_shift(width), "second": scale_and_shift(width)}
        for _ in range(size.depth)
    ]
    params |= {"last": scale_and_shift(width), "out": dense_layer(weight, width, size.words)}

    def apply(params, statistics, text):
        x, allowed = params["words"][text] + params["places"], jnp.tri(size.length, dtype=bool)
        for p in params["layers"]:
            qkv = dense(p["qkv"], standardize(p["first"], x, -1)[0], dtype)
            q, k, v = jnp.split(qkv.reshape(*text.shape, size.heads, -1), 3, -1)
            scores = jnp.einsum("bqhc,bkhc->bhqk", q, k, precision=FULL) * q.shape[-1] ** -0.5
            shares = jax.nn.softmax(jnp.where(allowed, scores.astype(jnp.float32), -1e9)).astype(dtype)
            mixed = jnp.einsum("bhqk,bkhc->bqhc", shares, v, precision=FULL)
            x += dense(p["mix"], mixed.reshape(x.shape), dtype)
            wide = dense(p["up"], standardize(p["second"], x, -1)[0], dtype)
            x += dense(p["down"], jax.nn.gelu(wide, approximate=False), dtype)
        return dense(params["out"], standardize(params["last"], x, -1)[0], dtype), statistics

    return apply, params, {}, optax.adam(sizes.ADAM_RATE), size.data()


def training(model, size, dtype):
    """A function that takes one step and gives its loss unread, and one that reads such a loss."""
    apply, params, statistics, optimizer, batch = model(size, jnp.dtype(dtype))
    params, statistics, batch = jax.device_put((params, statistics, batch))
    carry = params, statistics, jax.jit(optimizer.init)(params)

    def loss_of(params, statistics, x, y):
        logits, statistics = apply(params, statistics, x)
        return optax.softmax_cross_entropy_with_integer_labels(
            logits.astype(jnp.float32), y
        ).mean(), statistics

    @jax.jit(donate_argnums=0)
    def update(carry, x, y):
        params, statistics, state = carry
        (loss, statistics), grads = jax.value_and_grad(loss_of, has_aux=True)(params, statistics, x, y)
        updates, state = optimizer.update(grads, state, params)
        return (optax.apply_updates(params, updates), statistics, state), loss

    def step():
        nonlocal carry
        carry, loss = update(carry, *batch)
        return loss

    return step, float
