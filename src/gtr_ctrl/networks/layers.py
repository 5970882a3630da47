"""The layers that the decoder and the encoder share: pre-norm blocks with RoPE and multi-query attention."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gtr_ctrl.models.config import MLP_RATIO, NORM_EPSILON, NetworkConfig
from gtr_ctrl.models.positional_encoding import build_rotary_tables
from gtr_ctrl.networks.base import MASKED_LOGIT

_QUERY_CHUNK_SIZE = 256  # positions, in layers without a sliding window


def apply_rms_norm(x: Tensor) -> Tensor:
    """RMSNorm over the last dimension, without a learned gain."""
    return F.rms_norm(x, x.shape[-1:], eps=NORM_EPSILON)


def _apply_rotary_embedding(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = x.chunk(2, dim=-1)
    return torch.cat((first * cos - second * sin, second * cos + first * sin), dim=-1).type_as(x)


def _compute_causal_attention(query: Tensor, key: Tensor, value: Tensor, window: int | None) -> Tensor:
    """Attend from `query` [batch, time, heads, head_dim] to the last `window` of `key` and `value`.

    `key` and `value` are [batch, time, head_dim]. Queries are processed in chunks, which skips most of the masked
    scores. On a CPU that is two to four times as fast as torch's fused attention.
    """
    _, length, num_heads, head_dim = query.shape
    chunk_size = window or _QUERY_CHUNK_SIZE
    positions = torch.arange(length, dtype=torch.int32, device=query.device)
    key = key * head_dim**-0.5
    outputs = []
    for start in range(0, length, chunk_size):
        query_slice = slice(start, start + chunk_size)
        key_slice = slice(max(start - window, 0) if window else 0, start + chunk_size)
        scores = torch.bmm(query[:, query_slice].flatten(1, 2), key[:, key_slice].mT).unflatten(1, (-1, num_heads))
        distances = positions[query_slice, None, None] - positions[key_slice]
        is_masked = (distances < 0) | (distances >= (window or length))
        weights = scores.float().masked_fill(is_masked, MASKED_LOGIT).softmax(-1).type_as(value)
        outputs.append(torch.bmm(weights.flatten(1, 2), value[:, key_slice]))
    return torch.cat(outputs, dim=1).view(query.shape)


def _compute_bidirectional_attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    scores = torch.bmm(query.flatten(1, 2), (key * query.shape[-1] ** -0.5).mT)
    return torch.bmm(scores.float().softmax(-1).type_as(value), value).view(query.shape)


class TransformerBlock(nn.Module):
    """Multi-query attention, then a feed-forward layer with squared ReLU. A `window` of None is full attention."""

    def __init__(self, config: NetworkConfig, window: int | None, *, is_causal: bool) -> None:
        super().__init__()
        hidden_size = config.hidden_size
        self.num_heads = config.num_heads
        self.window = window
        self.is_causal = is_causal
        self.qkv = nn.Linear(hidden_size, hidden_size + 2 * config.head_dim, bias=False)
        self.out = nn.Linear(hidden_size, hidden_size, bias=False)
        self.up = nn.Linear(hidden_size, MLP_RATIO * hidden_size, bias=False)
        self.down = nn.Linear(MLP_RATIO * hidden_size, hidden_size, bias=False)
        # Each block is initially the identity.
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.down.weight)

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        """`x` is [batch, time, hidden_size]; `cos` and `sin` are [time, head_dim / 2]."""
        # [batch, time, num_heads + 2, head_dim]: the queries, one key and one value.
        heads = self.qkv(apply_rms_norm(x)).unflatten(-1, (self.num_heads + 2, -1))
        query = _apply_rotary_embedding(heads[:, :, :-2], cos[:, None], sin[:, None])
        key = _apply_rotary_embedding(heads[:, :, -2], cos, sin)
        value = heads[:, :, -1].contiguous()
        if self.is_causal:
            attended = _compute_causal_attention(query, key, value, self.window)
        else:
            attended = _compute_bidirectional_attention(query, key, value)
        x = x + self.out(attended.flatten(2))
        update = self.down(F.relu(self.up(apply_rms_norm(x))).square())
        return x + update  # type: ignore[no-any-return]


def sum_embeddings(embedding: nn.EmbeddingBag, indices: Tensor) -> Tensor:
    """Return [batch, time, hidden_size] for `indices` [batch, time, columns]."""
    x: Tensor = embedding(indices.flatten(0, 1)).unflatten(0, indices.shape[:2])
    return x


def run_blocks(blocks: nn.ModuleList, x: Tensor, config: NetworkConfig) -> Tensor:
    """Return the last block's output for the embeddings `x`, both [batch, time, hidden_size]."""
    tables = build_rotary_tables(x.shape[1], config.head_dim)
    cos, sin = (torch.from_numpy(table).to(x.device) for table in tables)
    for block in blocks:
        x = block(x, cos, sin)
    return x


def create_muon_and_adamw(
    blocks: nn.Module, embedding: nn.Module, heads: Sequence[nn.Linear], learning_rate: float
) -> list[torch.optim.Optimizer]:
    """Return Muon for `blocks`, and AdamW for `embedding` and `heads`, whose rows are used too unevenly for Muon."""
    adamw_groups = [
        {"params": embedding.parameters(), "lr": 2 * learning_rate, "weight_decay": 0.005},
        {"params": [head.weight for head in heads], "lr": 0.3 * learning_rate, "weight_decay": 0.02},
    ]
    return create_optimizer_pair(blocks.parameters(), adamw_groups, learning_rate)


def create_optimizer_pair(
    matrices: Iterable[Tensor], adamw_groups: Iterable[dict[str, Any]], learning_rate: float
) -> list[torch.optim.Optimizer]:
    """Return Muon at `learning_rate` for `matrices`, and AdamW for groups that have their own rates."""
    return [
        torch.optim.Muon(matrices, lr=learning_rate, weight_decay=0.05),
        torch.optim.AdamW(adamw_groups, betas=(0.9, 0.98), eps=1e-10, fused=True),
    ]
