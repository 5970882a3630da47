"""Transformer-XL, trained with the attention window that it has in sampling. Its weights and graph are the same."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gtr_ctrl.models.config import NetworkConfig
from gtr_ctrl.models.positional_encoding import FREQUENCY_BASE
from gtr_ctrl.networks.base import MASKED_LOGIT
from gtr_ctrl.networks.layers import create_optimizer_pair
from gtr_ctrl.networks.transformer_xl import RelativeAttentionBlock, TransformerXL, compute_position_scores
from gtr_ctrl.tokenization import dadagp

# Queries per chunk. Small chunks skip most masked scores and fit in a CPU's cache; a GPU needs fewer kernel launches.
_CPU_CHUNK_SIZE = 128
_GPU_CHUNK_SIZE = 512
_MAX_RECENCY_EXPONENT = 2.0


class _ChunkMask(NamedTuple):
    """The keys that one chunk of queries attends to."""

    key_chunks: slice
    bias: Tensor  # added to the scores: [batch, 1, queries, keys]


def _build_chunk_masks(tokens: Tensor, memory_length: int, chunk_size: int) -> list[_ChunkMask]:
    """A token attends to itself and the `memory_length` before it, but not past the `end` that opens its song."""
    positions = torch.arange(tokens.shape[1], device=tokens.device)
    song_starts = torch.where(tokens == dadagp.END, positions, 0).cummax(dim=1).values
    first_keys = torch.maximum(song_starts, positions - memory_length)  # [batch, time]
    first_chunk_indices = (first_keys[:, ::chunk_size].amin(dim=0) // chunk_size).tolist()
    masks = []
    for chunk_index, first_chunk_index in enumerate(first_chunk_indices):
        queries = slice(chunk_index * chunk_size, (chunk_index + 1) * chunk_size)
        key_positions = positions[first_chunk_index * chunk_size : queries.stop]
        is_masked = (key_positions < first_keys[:, None, queries, None]) | (key_positions > positions[queries, None])
        masks.append(_ChunkMask(slice(first_chunk_index, chunk_index + 1), is_masked * MASKED_LOGIT))
    return masks


class WindowedTransformerXL(TransformerXL):
    """Unlike the paper's training, gradients flow through the memory, there is no dropout, and Muon optimizes it."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config)
        # The mean of the cosine columns of the sinusoid table is about 1 - log(distance) / log(FREQUENCY_BASE). So with
        # `v` at 1, each head's initial attention is proportional to distance ** -exponent instead of uniform.
        cosine_count = config.hidden_size // 2
        exponents = torch.linspace(0, _MAX_RECENCY_EXPONENT, config.num_heads).repeat_interleave(config.head_dim)
        recency_weights = exponents * math.log(FREQUENCY_BASE) / cosine_count / config.head_dim**0.5
        nn.init.ones_(self.v)
        for block in self._get_blocks():
            block.position.weight.detach().zero_()[:, cosine_count:] = recency_weights[:, None]
            # Each block is initially the identity.
            for parameter in (block.out.weight, block.down.weight, block.down.bias):
                nn.init.zeros_(parameter)

    def forward(self, rows: Tensor, allowed: Tensor | None = None, targets: Tensor | None = None) -> Tensor:
        """As in the paper, the loss ignores `allowed`."""
        tokens = rows[..., 0]
        chunk_size = _CPU_CHUNK_SIZE if tokens.is_cpu else _GPU_CHUNK_SIZE
        masks = _build_chunk_masks(tokens, self.config.memory_length, chunk_size)
        sinusoids = self._build_sinusoids(max(mask.bias.shape[3] for mask in masks))
        x = self._embed_tokens(tokens)
        for block in self._get_blocks():
            x = block.apply_feed_forward(x + self._compute_attention(block, x, sinusoids, masks, chunk_size))
        logits: Tensor = self.head(self.norm(x)).float()
        return logits if targets is None else F.cross_entropy(logits.flatten(0, 1), targets.flatten())

    def compile_modules(self) -> None:
        """Compile nothing, because the shapes of the attention chunks depend on where songs start."""

    def create_optimizers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        embedding_rate = 3 * learning_rate / self.config.hidden_size**0.5  # the forward pass multiplies by the root
        vectors = [parameter for parameter in self.parameters() if parameter.ndim == 1]
        matrices = [parameter for parameter in self.blocks.parameters() if parameter.ndim == 2]
        adamw_groups = [
            {"params": [self.embedding.weight], "lr": embedding_rate, "weight_decay": 0.05},
            {"params": [self.head.weight], "lr": 0.3 * learning_rate, "weight_decay": 0.05},
            {"params": vectors, "lr": 0.3 * learning_rate, "weight_decay": 0.0},
        ]
        return create_optimizer_pair(matrices, adamw_groups, learning_rate)

    def _get_blocks(self) -> list[RelativeAttentionBlock]:
        return [block for block in self.blocks if isinstance(block, RelativeAttentionBlock)]

    def _compute_attention(
        self, block: RelativeAttentionBlock, x: Tensor, sinusoids: Tensor, masks: Sequence[_ChunkMask], chunk_size: int
    ) -> Tensor:
        query, key, value = block.qkv(block.first_norm(x)).chunk(3, dim=-1)
        scale = self.config.head_dim**-0.5
        # The gradient of a slice has the size of the whole tensor, so keys are split once and concatenated instead.
        content_queries, position_queries, keys, values = (
            block.split_heads(tensor.type_as(query)).split(chunk_size, dim=2)
            for tensor in ((query + self.u) * scale, (query + self.v) * scale, key, value)
        )
        position_keys = block.split_heads(block.position(sinusoids)[None])
        outputs = []
        for content_query, position_query, mask in zip(content_queries, position_queries, masks, strict=True):
            scores = content_query @ torch.cat(keys[mask.key_chunks], dim=2).mT
            scores += compute_position_scores(position_query, position_keys[:, :, -scores.shape[3] - 1 :])
            scores += mask.bias
            attended = scores.softmax(-1).type_as(value) @ torch.cat(values[mask.key_chunks], dim=2)
            outputs.append(attended.transpose(1, 2))
        output: Tensor = block.out(torch.cat(outputs, dim=1).flatten(2))
        return output
