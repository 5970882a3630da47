"""GPBERT: a bidirectional Transformer with a masked-token head and a genre classification head."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gtr_ctrl.models.config import NetworkConfig
from gtr_ctrl.networks.base import Network
from gtr_ctrl.networks.layers import TransformerBlock, apply_rms_norm, create_muon_and_adamw, run_blocks, sum_embeddings
from gtr_ctrl.tokenization.classifier_inputs import MAX_CLASSES
from gtr_ctrl.tokenization.compact.vocabulary import PAD
from gtr_ctrl.tokenization.registry import get_tokenizer


class Encoder(Network):
    """It classifies one window by attention pooling over its positions."""

    offsets: Tensor

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        tokenizer = get_tokenizer(config.encoder_tokenizer)
        layout = tokenizer.classifier_layout
        self.embedding = nn.EmbeddingBag(layout.table_size, config.hidden_size, mode="sum")
        self.blocks = nn.ModuleList(TransformerBlock(config, None, is_causal=False) for _ in range(config.num_layers))
        self.head = nn.Linear(config.hidden_size, tokenizer.vocab_size, bias=False)  # masked-token head
        self.pool = nn.Linear(config.hidden_size, 1, bias=False)  # attention pooling scores
        self.genres = nn.Linear(config.hidden_size, MAX_CLASSES, bias=False)  # classification head
        self.register_buffer("offsets", torch.from_numpy(layout.offsets), persistent=False)
        nn.init.normal_(self.embedding.weight, std=0.3)
        for layer in (self.head, self.pool, self.genres):
            nn.init.zeros_(layer.weight)

    def forward(self, rows: Tensor, log_priors: Tensor | None = None, targets: Tensor | None = None) -> Tensor:
        """Return the genre logits [batch, MAX_CLASSES], or the mean loss if `log_priors` and `targets` are given.

        `targets` [batch] are genre indices, and `log_priors` are then added to the logits (logit adjustment).
        `targets` [batch, time] are the masked tokens, with PAD at every other position.
        """
        x = apply_rms_norm(run_blocks(self.blocks, sum_embeddings(self.embedding, rows + self.offsets), self.config))
        pooling_weights = self.pool(x).float().softmax(dim=1)
        genre_logits: Tensor = self.genres((pooling_weights * x).sum(dim=1)).float()
        if log_priors is None or targets is None:
            return genre_logits
        # Each loss has a zero term for the other head, because DDP waits for the gradient of every parameter.
        if targets.ndim == 1:
            return F.cross_entropy(genre_logits + log_priors, targets) + 0 * self.head.weight.sum()
        is_masked = targets != PAD
        return F.cross_entropy(self.head(x[is_masked]).float(), targets[is_masked]) + 0 * genre_logits.sum()

    def compile_modules(self) -> None:
        for block in self.blocks:
            block.compile(dynamic=False)

    def create_optimizers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        return create_muon_and_adamw(self.blocks, self.embedding, (self.head, self.pool, self.genres), learning_rate)
