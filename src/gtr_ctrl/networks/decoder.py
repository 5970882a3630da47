"""The default generator: a decoder-only Transformer on compact tokens, with a copy gate for the hint features."""

import torch
from torch import Tensor, nn

from gtr_ctrl.models.config import NetworkConfig
from gtr_ctrl.networks.base import MASKED_LOGIT, Network
from gtr_ctrl.networks.layers import TransformerBlock, apply_rms_norm, create_muon_and_adamw, run_blocks, sum_embeddings
from gtr_ctrl.tokenization.compact.features import (
    BASE_FEATURE_COUNT,
    BASE_TABLE_SIZE,
    EMBEDDING_TABLE_SIZE,
    FEATURE_OFFSETS,
    HINT_COUNT,
    HINT_FEATURES,
)
from gtr_ctrl.tokenization.compact.vocabulary import PAD, VOCAB_SIZE


class Decoder(Network):
    """Its input is the sum of the embeddings of a row's features. Sliding-window and full attention alternate."""

    offsets: Tensor

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.embedding = nn.EmbeddingBag(BASE_TABLE_SIZE, config.hidden_size, mode="sum")
        self.blocks = nn.ModuleList(
            TransformerBlock(config, config.get_attention_window(layer_index), is_causal=True)
            for layer_index in range(config.num_layers)
        )
        self.head = nn.Linear(config.hidden_size, VOCAB_SIZE, bias=False)
        # The copy gate: for each hint, the amount to add to the logit of the hinted token.
        self.trust = nn.Linear(config.hidden_size, HINT_COUNT, bias=False)
        self.register_buffer("offsets", torch.from_numpy(FEATURE_OFFSETS), persistent=False)
        nn.init.normal_(self.embedding.weight, std=0.2)
        nn.init.normal_(self.embedding.weight[:VOCAB_SIZE], std=0.6)  # the token
        nn.init.zeros_(self.embedding.weight[VOCAB_SIZE : (1 + HINT_COUNT) * VOCAB_SIZE])  # the hints
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.trust.weight)
        if config.has_track_controls:
            self.control_embedding = nn.Embedding(EMBEDDING_TABLE_SIZE - BASE_TABLE_SIZE, config.hidden_size)
            nn.init.zeros_(self.control_embedding.weight)

    def forward(self, rows: Tensor, allowed: Tensor | None = None, targets: Tensor | None = None) -> Tensor:
        x = run_blocks(self.blocks, self._embed_rows(rows), self.config)
        return self._apply_head(x, rows[..., HINT_FEATURES].contiguous(), allowed, targets)

    def compile_modules(self) -> None:
        for block in self.blocks:
            block.compile(dynamic=False)
        self._apply_head = torch.compile(self._apply_head, dynamic=False)  # type: ignore[method-assign]

    def create_optimizers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        optimizers = create_muon_and_adamw(self.blocks, self.embedding, (self.head, self.trust), learning_rate)
        if self.config.has_track_controls:
            group = {"params": self.control_embedding.parameters(), "lr": 2 * learning_rate, "weight_decay": 0.0}
            optimizers[-1].add_param_group(group)
        return optimizers

    def _embed_rows(self, rows: Tensor) -> Tensor:
        indices = rows + self.offsets
        x = sum_embeddings(self.embedding, indices[..., :BASE_FEATURE_COUNT])
        if not self.config.has_track_controls:
            return x
        vectors: Tensor = self.control_embedding(indices[..., BASE_FEATURE_COUNT:] - BASE_TABLE_SIZE)
        # The vectors for "unspecified" get no gradient, so they stay zero, and `track_control_gain` leaves them so.
        return x + (vectors * (rows[..., BASE_FEATURE_COUNT:, None] > 0)).sum(2)

    def _apply_head(self, x: Tensor, hints: Tensor, allowed: Tensor | None, targets: Tensor | None) -> Tensor:
        """Return the logits, or the cross-entropy over the `allowed` tokens, in which PAD targets count as 0."""
        x = apply_rms_norm(x)
        logits: Tensor = self.head(x).float()
        gates = self.trust(x).float()
        token_ids = torch.arange(VOCAB_SIZE, device=x.device, dtype=torch.int32)
        for hint_index in range(HINT_COUNT):
            is_hinted = token_ids == hints[..., hint_index, None].int()
            logits = logits + torch.where(is_hinted, gates[..., hint_index, None], 0.0)
        if allowed is None or targets is None:
            return logits
        target_logits = torch.where(token_ids == targets[..., None].int(), logits, 0.0).sum(-1)
        losses = logits.masked_fill(~allowed, MASKED_LOGIT).logsumexp(-1) - target_logits
        return losses.masked_fill(targets == PAD, 0.0).mean()
