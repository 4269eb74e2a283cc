import numpy as np
import pytest
import torch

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
from shaftwright.forecasting.networks.pipeline import FittedPipeline
from shaftwright.forecasting.networks.settings import Hyperparameters, NetworkOptions, Pipeline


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
    design = NetworkOptions(preset="full", width=16)
    with torch.device("meta"):
        network, windows = (
            ARCHITECTURES[architecture](InputShape(75, 2, 13), design),
            torch.empty(3, 75, 2),
        )
    assert network(windows).shape == (3, 13)


def test_the_five_features_trail_each_sample():
    signal = np.random.default_rng(0).normal(size=200)
    pipeline = FittedPipeline(Pipeline(window=50, levels=0, feature_span=4), 0, 0, 1)
    last = signal[96:100]
    expected = [last[-1], last.mean(), last.var(), np.abs(last).max(), last[-1] - last[-2]]
    assert pipeline.inputs(signal, np.array([110]))[0, -11] == pytest.approx(expected, rel=1e-5)


def test_the_pipeline_denoises_and_z_scores():
    clean = np.sin(np.arange(4_000) / 20)
    noisy = clean + 0.3 * np.random.default_rng(0).normal(size=4_000)
    pipeline = FittedPipeline.fit(Pipeline(window=3_000), noisy)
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
