"""The four kinds of attention. They share one layout of weights, so tests can compare them."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from shaftwright.forecasting.networks.settings import Hyperparameters


class DenseAttention(nn.Module):
    """Multi-head attention by PyTorch's fused kernel. Tokens are (batch, token, width)."""

    def __init__(self, design: Hyperparameters, *, causal: bool = False) -> None:
        super().__init__()
        self.design = design
        self.causal = causal
        self.query, self.key, self.value, self.output = (
            nn.Linear(design.width, design.width) for _ in range(4)
        )

    def forward(self, tokens: Tensor, memory: Tensor | None = None) -> Tensor:
        memory = tokens if memory is None else memory
        query, key, value = (
            projected.unflatten(-1, (self.design.heads, -1)).transpose(1, 2)
            for projected in (self.query(tokens), self.key(memory), self.value(memory))
        )
        return self.join(self.attend(query, key, value))

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        return functional.scaled_dot_product_attention(query, key, value, is_causal=self.causal)

    def join(self, heads: Tensor) -> Tensor:
        joined: Tensor = self.output(heads.transpose(1, 2).flatten(2))
        return joined


class ProbSparseAttention(DenseAttention):
    """Informer's attention: only the `factor * ln(tokens)` most selective queries attend."""

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        count = query.shape[2]
        kept = min(count, self.design.factor * math.ceil(math.log(count + 1)))
        if kept == count:
            return super().attend(query, key, value)
        positions = torch.arange(count, device=query.device)
        active = self._most_selective(query, key, kept)
        rows = active.unsqueeze(-1).expand(-1, -1, -1, query.shape[-1])
        visible = positions <= active.unsqueeze(-1) if self.causal else None
        attended = functional.scaled_dot_product_attention(
            query.gather(2, rows), key, value, attn_mask=visible
        )
        # The other queries attend uniformly to whatever they may see.
        if self.causal:
            uniform = value.cumsum(2) / (positions + 1).unsqueeze(-1)
        else:
            uniform = value.mean(2, keepdim=True).expand_as(value)
        return uniform.scatter(2, rows, attended)

    @torch.no_grad()
    def _most_selective(self, query: Tensor, key: Tensor, kept: int) -> Tensor:
        count = key.shape[2]
        # Evenly spaced keys outside training, so that a forecast is repeatable.
        if self.training:
            sample = torch.randperm(count, device=key.device)[:kept]
        else:
            sample = torch.arange(kept, device=key.device) * count // kept
        scores = query @ key[:, :, sample].transpose(2, 3)
        return (scores.amax(-1) - scores.mean(-1)).topk(kept, sorted=False).indices


class FlowAttention(DenseAttention):
    """Flowformer's linear attention: sources compete for a conserved flow and sinks share it."""

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        sinks, sources = query.sigmoid(), key.sigmoid()

        def flow(ends: Tensor, others: Tensor) -> Tensor:
            return ends @ others.sum(2).unsqueeze(-1) + 1e-6

        unit_sinks = sinks / flow(sinks, sources)
        unit_sources = sources / flow(sources, sinks)
        competition = flow(sources, unit_sinks).softmax(2) * key.shape[2]
        allocation = flow(sinks, unit_sources).sigmoid()
        return unit_sinks @ (sources.transpose(2, 3) @ (value * competition)) * allocation


class Routers(nn.Module):
    """A two-layer perceptron for each sparse head: scores (batch, head, token) in 0 to 1."""

    HIDDEN = 8

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(width, heads * self.HIDDEN)
        self.weight = nn.Parameter(torch.randn(heads, self.HIDDEN) / math.sqrt(self.HIDDEN))
        self.bias = nn.Parameter(torch.zeros(heads))

    def forward(self, tokens: Tensor) -> Tensor:
        # One product with a block-diagonal matrix is much faster than one for each head.
        second = torch.block_diag(*self.weight.unsqueeze(1))
        logits = functional.linear(self.hidden(tokens).relu(), second, self.bias)
        return logits.sigmoid().transpose(1, 2)


class MixtureOfSparseAttention(DenseAttention):
    """MoSA: dense heads beside sparse heads, each of which sees only its router's top tokens."""

    def __init__(self, design: Hyperparameters) -> None:
        super().__init__(design)
        self.routers = Routers(design.width, design.heads - design.dense_heads)

    def choose(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The scores and positions of each sparse head's tokens, as (batch, head, kept)."""
        kept = math.ceil(self.design.kept_share * tokens.shape[1])
        scores, positions = self.routers(tokens).topk(kept, sorted=False)
        return scores, positions

    def forward(self, tokens: Tensor, memory: Tensor | None = None) -> Tensor:
        layers, heads = (self.query, self.key, self.value), self.design.heads
        weight = torch.cat([layer.weight.unflatten(0, (heads, -1)) for layer in layers], 1)
        bias = torch.cat([layer.bias.unflatten(0, (heads, -1)) for layer in layers], 1)
        split = self.design.dense_heads
        dense = self._dense(tokens, weight[:split], bias[:split])
        sparse = self._sparse(tokens, weight[split:], bias[split:])
        return self.join(torch.cat([dense, sparse], 1))

    def _dense(self, tokens: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        projected = functional.linear(tokens, weight.flatten(0, 1), bias.flatten())
        return self.attend(*projected.unflatten(-1, bias.shape).transpose(1, 2).chunk(3, -1))

    def _sparse(self, tokens: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        batch, count, width = tokens.shape
        scores, positions = self.choose(tokens)
        first = count * torch.arange(batch, device=tokens.device).view(-1, 1, 1)
        rows = (positions + first).transpose(0, 1).flatten()
        chosen = tokens.flatten(0, 1).index_select(0, rows).view(len(weight), -1, width)
        projected = torch.baddbmm(bias.unsqueeze(1), chosen, weight.transpose(1, 2))
        projected = projected.unflatten(1, (batch, -1)).transpose(0, 1)
        # Weighting by the scores is what lets the gradient reach the routers.
        attended = self.attend(*projected.chunk(3, -1)) * scores.unsqueeze(-1)
        spread = attended.new_zeros(batch, len(weight), count, attended.shape[-1])
        return spread.scatter(2, positions.unsqueeze(-1).expand_as(attended), attended)
