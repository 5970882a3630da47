"""Transformer-XL (Dai et al. 2019), the paper's network: segment-level recurrence and relative positional encoding."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gtr_ctrl.models.config import MLP_RATIO, NORM_EPSILON, NetworkConfig
from gtr_ctrl.models.positional_encoding import build_sinusoid_table
from gtr_ctrl.networks.base import MASKED_LOGIT, Network
from gtr_ctrl.tokenization import dadagp

_DROPOUT_PROBABILITY = 0.1

Memory = Sequence[Tensor]  # for each layer, its input at the preceding positions: [batch, time, hidden_size]


def _sample_keep_mask(x: Tensor, width_multiple: int) -> Tensor:
    """Return a dropout mask [batch, time, width_multiple * hidden_size], to be sliced for several tensors.

    torch's dropout draws one random number per element, which takes a fifth of a training step on a CPU. Here each
    64-bit draw serves four elements.
    """
    batch_size, length, hidden_size = x.shape
    draws = torch.empty((batch_size, length, width_multiple * hidden_size // 4), dtype=torch.int64, device=x.device)
    return draws.random_(-(2**63), None).view(torch.int16) >= round(2**16 * (_DROPOUT_PROBABILITY - 0.5))


def _apply_dropout(x: Tensor, keep_mask: Tensor | None, offset: int = 0) -> Tensor:
    """Apply the columns of `keep_mask` from `offset` on. None disables dropout."""
    if keep_mask is None:
        return x
    return x * keep_mask[..., offset : offset + x.shape[2]] / (1 - _DROPOUT_PROBABILITY)


def compute_position_scores(query: Tensor, position_keys: Tensor) -> Tensor:
    """Return [batch, heads, queries, keys], for queries at the last positions of the keys.

    `position_keys` [1, heads, keys + 1, head_dim] encode the distances in descending order, down to 0.
    """
    query_count = query.shape[2]
    # The relative shift of appendix B: moving row i left by query_count - i indexes it by key instead of by distance.
    return torch.unflatten((query @ position_keys.mT).flatten(2)[..., query_count:], 2, (query_count, -1))


class RelativeAttentionBlock(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        hidden_size = config.hidden_size
        self.num_heads = config.num_heads
        self.first_norm = nn.LayerNorm(hidden_size, NORM_EPSILON)
        self.second_norm = nn.LayerNorm(hidden_size, NORM_EPSILON)
        self.qkv = nn.Linear(hidden_size, 3 * hidden_size, bias=False)
        self.position = nn.Linear(hidden_size, hidden_size, bias=False)
        self.out = nn.Linear(hidden_size, hidden_size, bias=False)
        self.up = nn.Linear(hidden_size, MLP_RATIO * hidden_size)
        self.down = nn.Linear(MLP_RATIO * hidden_size, hidden_size)

    def forward(
        self, x: Tensor, memory: Tensor, sinusoids: Tensor, u: Tensor, v: Tensor, keep_mask: Tensor | None
    ) -> Tensor:
        """`sinusoids` encode the distances in descending order, from the total length of `memory` and `x` to 0."""
        _, length, hidden_size = x.shape
        normed = self.first_norm(torch.cat((memory, x), dim=1))
        query = F.linear(normed[:, -length:], self.qkv.weight[:hidden_size])
        key, value = map(self.split_heads, F.linear(normed, self.qkv.weight[hidden_size:]).chunk(2, dim=-1))
        content_scores = self.split_heads(query + u.type_as(query)) @ key.mT  # [batch, heads, time, memory + time]
        position_query = self.split_heads(query + v.type_as(query))
        position_scores = compute_position_scores(position_query, self.split_heads(self.position(sinusoids)[None]))
        is_future = torch.ones(content_scores.shape[2:], dtype=torch.bool, device=x.device).triu(memory.shape[1] + 1)
        scores = (content_scores + position_scores).float() * key.shape[-1] ** -0.5
        attended = scores.masked_fill(is_future, MASKED_LOGIT).softmax(-1).type_as(value) @ value
        x = x + _apply_dropout(self.out(attended.transpose(1, 2).flatten(2)), keep_mask)
        return self.apply_feed_forward(x, keep_mask)

    def apply_feed_forward(self, x: Tensor, keep_mask: Tensor | None = None) -> Tensor:
        hidden_size = x.shape[2]
        hidden = _apply_dropout(F.relu(self.up(self.second_norm(x))), keep_mask, 2 * hidden_size)
        return x + _apply_dropout(self.down(hidden), keep_mask, hidden_size)

    def split_heads(self, x: Tensor) -> Tensor:
        """[batch, time, hidden_size] -> [batch, heads, time, head_dim]."""
        return x.view(*x.shape[:2], self.num_heads, -1).transpose(1, 2)


class TransformerXL(Network):
    """A pre-norm Transformer-XL on DadaGP tokens."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.embedding = nn.Embedding(dadagp.VOCAB_SIZE, config.hidden_size)
        self.blocks = nn.ModuleList(RelativeAttentionBlock(config) for _ in range(config.num_layers))
        self.u = nn.Parameter(torch.zeros(config.hidden_size))  # global content bias, shared by all layers
        self.v = nn.Parameter(torch.zeros(config.hidden_size))  # global position bias, likewise
        self.norm = nn.LayerNorm(config.hidden_size, NORM_EPSILON)
        self.head = nn.Linear(config.hidden_size, dadagp.VOCAB_SIZE)
        for module in self.modules():
            if isinstance(module, nn.Linear | nn.Embedding):
                nn.init.normal_(module.weight, std=0.02)

    def _embed_tokens(self, tokens: Tensor) -> Tensor:
        x: Tensor = self.embedding(tokens) * self.config.hidden_size**0.5
        return x

    def _build_sinusoids(self, key_count: int) -> Tensor:
        """Return the encodings of the distances from `key_count` down to 0."""
        return torch.from_numpy(build_sinusoid_table(key_count + 1, self.config.hidden_size)).to(self.u.device).flip(0)

    def forward_segment(self, tokens: Tensor, memory: Memory | None) -> tuple[Tensor, Memory]:
        """Return the logits for `tokens` [batch, time], and the detached memory for the next segment."""
        hidden_size = self.config.hidden_size
        x = self._embed_tokens(tokens)
        outer_keep_mask = _sample_keep_mask(x, 2) if self.training else None  # for the embeddings and the output
        x = _apply_dropout(x, outer_keep_mask)
        memory = memory or [x[:, :0].detach()] * len(self.blocks)
        sinusoids = self._build_sinusoids(memory[0].shape[1] + x.shape[1])
        next_memory = []
        for block, layer_memory in zip(self.blocks, memory, strict=True):
            layer_inputs = torch.cat((layer_memory, x.detach()), dim=1)
            next_memory.append(layer_inputs[:, -self.config.memory_length :].contiguous())
            keep_mask = _sample_keep_mask(x, 2 + MLP_RATIO) if self.training else None
            x = block(x, layer_memory, sinusoids, self.u, self.v, keep_mask)
        return self.head(_apply_dropout(self.norm(x), outer_keep_mask, hidden_size)).float(), next_memory

    def forward(self, rows: Tensor, allowed: Tensor | None = None, targets: Tensor | None = None) -> Tensor:
        """Process `rows` in segments of `memory_length`. As in the paper, the loss ignores `allowed`."""
        memory = None
        segment_logits = []
        for tokens in rows[..., 0].split(self.config.memory_length, dim=1):
            logits, memory = self.forward_segment(tokens, memory)
            segment_logits.append(logits)
        logits = torch.cat(segment_logits, dim=1)
        return logits if targets is None else F.cross_entropy(logits.flatten(0, 1), targets.flatten())

    def compile_modules(self) -> None:
        for block in self.blocks:
            block.compile(dynamic=False)

    def create_optimizers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        return [torch.optim.Adam(self.parameters(), lr=learning_rate, fused=True)]
