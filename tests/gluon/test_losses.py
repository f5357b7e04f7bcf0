"""The losses that MXNet lacks, and the places where its own go wrong."""

import math

import numpy as np
import pytest
from gluon.cases import noise

from jmx import autograd, nd
from jmx.gluon import loss, nn

A, B, C = (noise(seed, 4, 3) for seed in range(3))
ALIKE, WEIGHTS = np.array([1, 0, 0, 1]), np.array([[1], [2], [3], [0]])


def distance(x, y):
    return np.linalg.norm(x - y, axis=1)


def softplus(x):
    return np.logaddexp(0, x)


def balanced(logits, edges):
    share = edges.mean(1, keepdims=True)
    return np.where(edges, (1 - share) * softplus(-logits), share * softplus(logits)).mean(1)


def gradient(block, x, *others):
    x = nd.array(x)
    x.attach_grad()
    with autograd.record():
        y = block(x, *map(nd.array, others))
    y.backward()
    return x.grad.asnumpy()


@pytest.mark.parametrize("hybridize", [False, True])
@pytest.mark.parametrize(
    ("block", "inputs", "expected"),
    [
        (
            loss.ContrastiveLoss(3),
            [A, B, ALIKE],
            np.where(ALIKE, distance(A, B), np.maximum(3 - distance(A, B), 0)) ** 2 / 2,
        ),
        (loss.SoftTripletLoss(), [A, B, C], softplus(distance(A, B) ** 2 - distance(A, C) ** 2)),
        (loss.BalancedSigmoidBCELoss(), [A, B > 0], balanced(A, B > 0)),
    ],
)
def test_added_loss_follows_its_formula(block, inputs, expected, hybridize):
    block.hybridize(hybridize)
    found = block(*map(nd.array, [*inputs, WEIGHTS])).asnumpy()
    np.testing.assert_allclose(found, expected * WEIGHTS[:, 0], rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("hybridize", [False, True])
def test_center_loss_pulls_features_and_centers_together(hybridize):
    block = loss.CenterLoss(2, 3)
    block.initialize()
    block.hybridize(hybridize)
    offsets = A - block.centers.data().asnumpy()[ALIKE]
    np.testing.assert_allclose(gradient(block, A, ALIKE), offsets, rtol=1e-5)
    np.testing.assert_allclose(block.centers.grad().asnumpy(), -np.eye(2)[ALIKE].T @ offsets, rtol=1e-5)


def test_contrastive_loss_has_a_finite_gradient_for_equal_inputs():
    assert np.isfinite(gradient(loss.ContrastiveLoss(), A, A, ALIKE)).all()


def test_binary_losses_have_the_true_gradient_at_a_logit_of_zero():
    assert gradient(loss.SigmoidBCELoss(), [0, 0], [0, 1]).tolist() == [0.5, -0.5]
    assert gradient(loss.LogisticLoss(), [0, 0], [-1, 1]).tolist() == [0.5, -0.5]


@pytest.mark.parametrize(("count", "log_factorial"), [(0, 0), (20, math.lgamma(21))])
def test_full_poisson_loss_works_while_recording_and_for_a_count_of_zero(count, log_factorial):
    block = loss.PoissonNLLLoss(compute_full=True)
    assert block(nd.zeros(1), nd.array([count])).asscalar() == pytest.approx(1 + log_factorial, abs=0.01)
    assert gradient(block, [0], [count]) == 1 - count


def test_a_weight_for_each_sample_never_broadcasts_to_a_matrix():
    block, inputs = loss.CosineEmbeddingLoss(), [nd.array(each) for each in (A, B, 2 * ALIKE - 1)]
    found = block(*inputs, nd.array(WEIGHTS[:, 0])).asnumpy()
    np.testing.assert_allclose(found, block(*inputs).asnumpy() * WEIGHTS, rtol=1e-6, strict=False)


def test_sdml_loss_heeds_its_weight():
    plain, doubled = (loss.SDMLLoss(weight=weight)(nd.array(A), nd.array(B)).asnumpy() for weight in (1, 2))
    np.testing.assert_allclose(doubled, 2 * plain)


@pytest.mark.parametrize("hybridize", [False, True])
@pytest.mark.parametrize(
    ("kind", "options", "pred_shape", "label_shape"),
    [
        ("SoftmaxCELoss", {}, (2, 3), (2,)),
        ("SoftmaxCELoss", {"axis": 1}, (2, 3, 4), (2, 4)),
        ("L2Loss", {}, (2, 1), (2,)),
        ("SigmoidBCELoss", {}, (2, 1), (2,)),
    ],
)
def test_a_weight_for_each_label_scales_only_its_own_sample(
    kind, options, pred_shape, label_shape, hybridize
):
    measure, weights = getattr(loss, kind)(**options), nd.zeros(label_shape)
    pred, label = nd.random.normal(shape=pred_shape), nd.ones(label_shape)
    weights[1] = 3
    expected = measure(pred, label).asnumpy() * [0, 3]
    measure.hybridize(hybridize)
    np.testing.assert_allclose(measure(pred, label, weights).asnumpy(), expected, rtol=1e-5)
    outer = nn.HybridLambda(lambda F, *inputs: measure(*inputs))
    outer.hybridize(hybridize)
    np.testing.assert_allclose(outer(pred, label, weights).asnumpy(), expected, rtol=1e-5)


def test_a_column_of_weights_gives_one_ctc_loss_for_each_sample():
    ctc, inputs = loss.CTCLoss(), (nd.zeros((2, 4, 3)), nd.zeros((2, 1)))
    weighted = ctc(*inputs, None, None, nd.array([[0], [3]]))
    np.testing.assert_allclose(weighted.asnumpy(), ctc(*inputs).asnumpy() * [0, 3], rtol=1e-5)
