import numpy as np
import pytest
import torch
from torch.nn import functional

from shaftwright.forecasting.evaluation import evaluate
from shaftwright.forecasting.methods import Training
from shaftwright.forecasting.model import ForecastModel
from shaftwright.forecasting.networks.architectures import ARCHITECTURES, InputShape
from shaftwright.forecasting.networks.attention import (
    DenseAttention,
    FlowAttention,
    MixtureOfSparseAttention,
    ProbSparseAttention,
)
from shaftwright.forecasting.networks.forecaster import _at_other_speeds
from shaftwright.forecasting.networks.layers import Distilling
from shaftwright.forecasting.networks.look_back import with_look_back
from shaftwright.forecasting.networks.pipeline import FittedPipeline
from shaftwright.forecasting.networks.settings import (
    FEATURES,
    Hyperparameters,
    NetworkOptions,
    Pipeline,
)
from shaftwright.forecasting.networks.tuning import search_space


@pytest.fixture
def tokens():
    torch.manual_seed(0)
    return torch.randn(3, 40, 16)


def design(**changes):
    return Hyperparameters(**{"width": 16, "heads": 4} | changes)


def by_pytorch(attention, tokens, mask=None):
    """PyTorch's own multi-head attention, with the same weights."""
    peer = torch.nn.MultiheadAttention(16, 4, batch_first=True)
    layers = (attention.query, attention.key, attention.value)
    peer.in_proj_weight.data = torch.cat([layer.weight for layer in layers]).detach()
    peer.in_proj_bias.data = torch.cat([layer.bias for layer in layers]).detach()
    peer.out_proj.load_state_dict(attention.output.state_dict())
    return peer(tokens, tokens, tokens, attn_mask=mask)[0]


@pytest.mark.parametrize("causal", [False, True])
def test_probsparse_equals_dense_attention_when_it_keeps_every_query(tokens, causal):
    mask = torch.ones(40, 40, dtype=torch.bool).triu(1) if causal else None
    for attention in (
        DenseAttention(design(), causal=causal),
        ProbSparseAttention(design(factor=40), causal=causal),
    ):
        torch.testing.assert_close(attention(tokens), by_pytorch(attention, tokens, mask))
    few = ProbSparseAttention(design(factor=1), causal=causal)
    assert not torch.allclose(few(tokens), by_pytorch(few, tokens, mask), atol=1e-3)


def test_probsparse_attends_with_the_most_selective_queries(tokens):
    query, key, value = 1e-3 * tokens[None], tokens[None], tokens[None].flip(-1)
    query[:, :, 7] *= 1e4
    attended = ProbSparseAttention(design(factor=1)).eval().attend(query, key, value)
    dense = torch.nn.functional.scaled_dot_product_attention(query, key, value)
    torch.testing.assert_close(attended, dense, atol=5e-3, rtol=0)


def test_mosa_equals_dense_attention_when_it_keeps_every_token_at_score_one(tokens):
    mixture = MixtureOfSparseAttention(design(dense_heads=1, kept_share=1.0))
    mixture.routers.bias.data.fill_(100)
    torch.testing.assert_close(mixture(tokens), by_pytorch(mixture, tokens))


def test_a_sparse_head_reads_and_writes_only_its_routers_tokens(tokens):
    mixture = MixtureOfSparseAttention(design(heads=2, dense_heads=1, kept_share=0.25))
    mixture.output.weight.data[:, :8] = 0
    tokens.requires_grad_()
    output = mixture(tokens) - mixture.output.bias
    output.sum().backward()
    scores = mixture.routers(tokens)[:, 0]
    chosen = scores >= scores.sort().values[:, -10:-9]
    assert torch.equal(output.abs().sum(-1) > 0, chosen)
    assert torch.equal(tokens.grad.abs().sum(-1) > 0, chosen)


def test_every_router_receives_gradients():
    torch.manual_seed(0)
    network = ARCHITECTURES["mosa-informer"](
        InputShape(64, 5, 16), Hyperparameters(width=16, patch=4)
    )
    network(torch.randn(4, 64, 5)).square().mean().backward()
    gradients = [one.grad for name, one in network.named_parameters() if "routers" in name]
    assert len(gradients) == 8
    assert all(gradient.reshape(3, -1).abs().sum(1).min() > 0 for gradient in gradients)


def test_flow_attention_equals_its_quadratic_form(tokens):
    query, key, value = tokens
    capacity = query.sigmoid() @ key.sigmoid().T
    incoming, outgoing = capacity.sum(1, keepdim=True), capacity.sum(0, keepdim=True)
    competition = 40 * (capacity / incoming).sum(0).softmax(0)
    allocation = (capacity / outgoing).sum(1, keepdim=True).sigmoid()
    expected = allocation * (capacity / incoming * competition) @ value
    attended = FlowAttention(design()).attend(*tokens[:, None, None])
    torch.testing.assert_close(attended[0, 0], expected)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_any_window_and_horizon_fit_on_any_device(architecture):
    design = NetworkOptions(preset="full", width=16, patch=8)
    with torch.device("meta"):
        network, windows = (
            ARCHITECTURES[architecture](InputShape(75, 2, 13), design),
            torch.empty(3, 75, 2),
        )
    assert network(windows).shape == (3, 13)


def test_the_quick_layers_equal_pytorchs_convolution_and_pooling(tokens):
    distilling = Distilling(16)
    convolution = distilling.steps[0]
    for some in (tokens, tokens[:, :7], tokens[:, :1]):
        expected = functional.conv1d(some.mT, convolution.weight, convolution.bias, padding=1)
        torch.testing.assert_close(convolution(some), expected.mT)
        pooled = functional.max_pool1d(functional.elu(expected), 3, 2, padding=1)
        torch.testing.assert_close(distilling(some), pooled.mT)


def repeating(period, samples):
    """Noise that recurs every `period` samples, under as much fresh noise."""
    random = np.random.default_rng(period)
    return np.resize(random.normal(size=period), samples) + random.normal(size=samples)


@pytest.mark.parametrize(
    ("period", "samples", "given", "chosen"),
    [
        (5_000, 100_000, {}, (5_120, 256)),
        (1_500, 100_000, {}, (1_536, 64)),
        (50, 100_000, {}, (768, 32)),
        (100_000, 100_000, {}, (768, 32)),
        (5_000, 900, {}, (300, 16)),
        (5_000, 100_000, {"window": 768}, (768, 32)),
        (5_000, 100_000, {"preset": "paper"}, (768, 32)),
        (5_000, 100_000, {"patch": 100}, (5_000, 100)),
        (5_000, 100_000, {"patch": 1}, (768, 1)),
    ],
)
def test_the_window_reaches_back_to_the_repeat(period, samples, given, chosen):
    options = with_look_back(NetworkOptions(**given), repeating(period, samples), horizon=64)
    assert (options.window, options.patch) == chosen


def test_only_the_training_part_chooses_the_window(recording_of):
    signal = np.r_[repeating(900, 14_000), 30 * repeating(1_300, 6_000)]
    model = ForecastModel.train(
        recording_of(signal), method="lstm", horizon=16, samples=17_000, epochs=1, steps=1, width=8
    )
    assert model.card.settings["notes"]["window"] == 928


def test_training_copies_span_the_speeds_and_none_is_made_without_wander():
    def tone(speed):
        return np.sin(2 * np.pi * speed * np.arange(1_000) / 10)

    copies = _at_other_speeds(tone(1), 0.02)
    assert copies[0] == pytest.approx(tone(1 / 0.98)[:980], abs=1e-5)
    assert copies[-1] == pytest.approx(tone(1 / 1.02)[:980], abs=1e-5)
    assert _at_other_speeds(tone(1), 0) == pytest.approx(tone(1)[None], abs=1e-5)


def test_the_swarm_tunes_only_a_window_and_patch_that_were_not_given():
    start = NetworkOptions(window=4_096, patch=128)
    free = search_space(NetworkOptions(), start, 60_000)
    assert (free["window"], free["patch"]) == ([2_048, 4_096, 7_500], [64, 128, 256])
    assert not {"window", "patch"} & set(search_space(start, start, 60_000))


def test_the_five_features_trail_each_sample():
    signal = np.random.default_rng(0).normal(size=200)
    pipeline = FittedPipeline(
        Pipeline(window=50, levels=0, features=FEATURES, feature_span=4), 0, 0, 1
    )
    last = signal[96:100]
    expected = [last[-1], last.mean(), last.var(), np.abs(last).max(), last[-1] - last[-2]]
    assert pipeline.inputs(signal, np.array([110]))[0, -11] == pytest.approx(expected, rel=1e-5)


def test_the_pipeline_denoises_and_z_scores():
    clean = np.sin(np.arange(4_000) / 20)
    noisy = clean + 0.3 * np.random.default_rng(0).normal(size=4_000)
    pipeline = FittedPipeline.fit(Pipeline(window=3_000, features=FEATURES), noisy)
    inputs = pipeline.inputs(noisy, np.array([4_000]))[0]
    assert inputs.std(0) == pytest.approx(1, abs=0.1)
    assert np.std(inputs[:, 0] * pipeline.deviation[0] - clean[1_000:]) < 0.15


@pytest.mark.parametrize("method", ARCHITECTURES)
def test_each_network_learns_a_tone(method, recording_of, tiny):
    recording = recording_of(5 + 2 * np.sin(0.4 * np.arange(1_500)))
    settings = tiny | {"steps": 25, "learning_rate": 0.02}
    training = Training(method=method, horizon=16, settings=settings)
    model = ForecastModel.train(recording, training, samples=1_300)
    assert evaluate(model.read(recording), model.backtest(recording, 1_300)).score.mse < 0.1
