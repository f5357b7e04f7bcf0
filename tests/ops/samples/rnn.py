from ops.cases import between, case, fixed, normal


def rnn(mode, count, *lengths, layers=1, sides=1, output=2, **attrs):
    """Three steps of two sequences with three features, into states of size 2, with `count` parameters."""
    states = [normal(layers * sides, 2, output)] + [normal(layers * sides, 2, 2)] * (mode == "lstm")
    inputs = [normal(3, 2, 3), between(-0.6, 0.6, count), *states, *lengths]
    return case("RNN", *inputs, mode=mode, state_size=2, num_layers=layers, bidirectional=sides == 2, **attrs)


CASES = [
    rnn("rnn_relu", 14).training(),
    rnn("rnn_tanh", 26, layers=2, state_outputs=True).training(),
    rnn("gru", 84, sides=2, state_outputs=True).training(),
    rnn("lstm", 240, layers=2, sides=2, state_outputs=True).training(),
    rnn("lstm", 50, output=1, projection_size=1, state_outputs=True).better_gradient(
        "MXNet has no gradient of a projection on the CPU"
    ),
    rnn("gru", 84, fixed([1, 3]), sides=2, use_sequence_length=True, state_outputs=True).unlike_mxnet(
        "MXNet ignores the lengths on the CPU"
    ),
    case("_rnn_param_concat", normal(4), normal(2), dim=0),
]
