"""Training a language model: the compact decoder, or the paper's Transformer-XL."""

import logging
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from gtr_ctrl import defaults
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.corpus.membership import TrainingSetIndex
from gtr_ctrl.corpus.splits import TRAINING
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.models.config import DADAGP, Architecture, ModelConfig
from gtr_ctrl.models.serialization import CorruptModelError, ModelArtifacts
from gtr_ctrl.networks.base import Network
from gtr_ctrl.tokenization import dadagp
from gtr_ctrl.tokenization.compact import vocabulary
from gtr_ctrl.training import leakage
from gtr_ctrl.training.checkpoint import TrainingRun
from gtr_ctrl.training.distributed import create_distributed_context
from gtr_ctrl.training.initialization import RunInitializer
from gtr_ctrl.training.metadata import TrainingMetadata
from gtr_ctrl.training.network_options import NetworkOptions
from gtr_ctrl.training.presets import find_nearest_preset
from gtr_ctrl.training.results import TrainingResult
from gtr_ctrl.training.schedule import Budget
from gtr_ctrl.training.tasks.compact_lm import find_common_genres
from gtr_ctrl.training.tasks.dadagp_lm import find_common_tags
from gtr_ctrl.training.trainer import run_training
from gtr_ctrl.training.upgrade import upgrade_config, upgrade_weights

_logger = logging.getLogger(__name__)

# A decoder that starts from trained weights: the preset's rate would destroy them. But its track-control and subgenre
# vectors may be new, and occur in few rows, so they need a much higher rate than the other weights.
_WARM_START_RATE_FRACTION = 0.15  # of the preset's learning rate
_WARM_START_CONTROL_RATE = 0.04
_WINDOWED_WARM_START_RATE_FRACTION = 0.6  # likewise, for a Transformer-XL that Muon trains


class TrainingOptions(NamedTuple):
    """None selects the default for a new model, and the stored value for an existing one."""

    network: NetworkOptions = NetworkOptions()
    variant: str | None = None
    start_from: Path | None = None
    seed: int | None = None
    tag_song_threshold: int = defaults.TAG_SONGS  # a tag with more songs than this is a genre too
    device: str | None = None
    learning_rate: float | None = None
    batch_size: int | None = None


def train_language_model(
    corpus: Corpus, output_directory: Path, budget: Budget, options: TrainingOptions, progress: bool
) -> TrainingResult:
    with create_distributed_context(options.device) as context:
        initializer = _LanguageModelInitializer(corpus, output_directory, options._replace(device=context.device.type))
        run = run_training(initializer, budget, context, progress)
    bits_per_note = run.history[-1].validation_metric if run.history else None
    return TrainingResult(output_directory, run.step, run.elapsed_seconds / 60, bits_per_note)


class _LanguageModelInitializer(RunInitializer):
    def __init__(self, corpus: Corpus, output_directory: Path, options: TrainingOptions) -> None:
        super().__init__(corpus, corpus.get_split(TRAINING), output_directory, options.start_from)
        self._options = options

    def create_run(self, source: ModelArtifacts | None) -> TrainingRun:
        config = self._upgrade_config(source.config if source else self._create_config(), source)
        seed = 0
        if source and self.start_from:
            base_seed = TrainingMetadata.from_config(config, source.path).seed
            seed = 0 if base_seed is None else base_seed + 1  # the same seed would repeat the same batches
            network = self._options.network.apply_lengths(config.network)
            config = replace(config, network=network, training=TrainingMetadata(base=config.training).to_dict())
        preset = find_nearest_preset(config.network)
        seed = seed if self._options.seed is None else self._options.seed
        run = TrainingRun(config, preset.batch_size, preset.learning_rate, seed)
        if self.start_from and config.network.is_windowed:
            run.learning_rate *= _WINDOWED_WARM_START_RATE_FRACTION
        if self.start_from and config.network.architecture is Architecture.DECODER:
            run.learning_rate *= _WARM_START_RATE_FRACTION
            run.control_learning_rate = _WARM_START_CONTROL_RATE
        if source and not self.start_from:
            # The checkpoint was deleted. The optimizer state is lost, but the budget and the data order continue.
            metadata = TrainingMetadata.from_config(config, source.path)
            if self._options.seed is None:
                run.seed = metadata.seed or 0
            run.batch_size = metadata.batch_size or run.batch_size
            run.learning_rate = metadata.learning_rate or run.learning_rate
            run.control_learning_rate = metadata.control_learning_rate
            run.step = metadata.step_count
            run.warmup_start_step = metadata.step_count
            run.sequence_count = metadata.token_count // config.network.context_length
            run.elapsed_seconds = (metadata.minutes or 0.0) * 60
        return run

    def _create_config(self) -> ModelConfig:
        network = self._options.network.create_config()
        if network.architecture is Architecture.TRANSFORMER_XL:
            default_variant = dadagp.ALL_VARIANTS if network.is_windowed else dadagp.UNCONDITIONAL
            return ModelConfig(network, (), tokenizer_id=DADAGP, variant=self._options.variant or default_variant)
        return ModelConfig(network, ())

    def _upgrade_config(self, config: ModelConfig, source: ModelArtifacts | None) -> ModelConfig:
        """Add track controls and subgenres to a decoder, unless its own run is being resumed."""
        if config.network.architecture is not Architecture.DECODER or (source and not self.start_from):
            return config
        return upgrade_config(config, self.training_songs)

    def load_weights(self, network: Network, source: ModelArtifacts) -> None:
        config = self._upgrade_config(source.config, source)
        try:
            network.load_weights(source.weights if config == source.config else upgrade_weights(source, config))
        except (RuntimeError, LookupError) as error:
            raise CorruptModelError(source.path, "its weights do not fit its configuration") from error

    def configure_run(self, run: TrainingRun, is_resumed: bool, inherited_songs: TrainingSetIndex | None) -> None:
        corpus = self.corpus
        self._check_options(run)
        genres = self._select_genres(run.config)
        previous_metadata = TrainingMetadata.from_config(run.config, self.output_directory)
        if is_resumed and previous_metadata.corpus_identity not in (None, corpus.identity):
            _logger.warning(
                f"The songs, labels or splits in {corpus.directory} have changed since {self.output_directory} "
                "was last trained. Its new validation metrics are not comparable with the earlier ones."
            )
        source_directory = self.output_directory if is_resumed else self.start_from
        if source_directory and inherited_songs is None:
            leakage.warn_of_unknown_songs(source_directory)
        held_out_songs = [song for song in corpus.songs if song.split != TRAINING]
        run.leaked_paths = leakage.find_leaked_paths(corpus, self.training_songs, held_out_songs, inherited_songs)
        run.batch_size = self._options.batch_size or run.batch_size
        run.learning_rate = self._options.learning_rate or run.learning_rate
        metadata = TrainingMetadata(
            corpus.identity,
            len(self.training_songs),
            run.seed,
            batch_size=run.batch_size,
            learning_rate=run.learning_rate,
            control_learning_rate=run.control_learning_rate,
            device=self._options.device,
            base=previous_metadata.base,
        )
        run.config = replace(run.config, genres=genres, training=metadata.to_dict())

    def _check_options(self, run: TrainingRun) -> None:
        options = self._options
        network = run.config.network
        if network.architecture is Architecture.ENCODER:
            raise RequestError("the existing model is a classifier; use gtr-ctrl train-gpbert, or train a new model")
        if options.seed not in (None, run.seed):
            raise RequestError(
                t"{self.output_directory} holds a run with seed {run.seed}; omit {Parameter('seed')}, "
                t"or choose a new output directory",
                parameter="seed",
            )
        options.network.check_config(network)
        if options.variant and network.architecture is not Architecture.TRANSFORMER_XL:
            raise RequestError(
                t"only a Transformer-XL has variants; omit {Parameter('variant')}, "
                t"or use {Parameter('size', 'xl-small')}",
                parameter="variant",
            )
        if options.variant not in (None, run.config.variant):
            raise RequestError(
                t"the existing model is {run.config.variant}; omit {Parameter('variant')}, or train a new model",
                parameter="variant",
            )

    def _select_genres(self, config: ModelConfig) -> tuple[str, ...]:
        """Return the model's genres, which keep their tokens, and then as many of the corpus's as fit."""
        genres = [*config.genres, *find_common_genres(self.training_songs)]
        if config.network.architecture is Architecture.DECODER:
            return tuple(dict.fromkeys(genres))[: vocabulary.MAX_GENRES]
        if config.variant not in (dadagp.GENRE, dadagp.ALL_VARIANTS):
            return ()
        genres += find_common_tags(self.training_songs, self._options.tag_song_threshold)
        if not genres and config.variant == dadagp.GENRE:
            raise RequestError(
                t"the corpus in {self.corpus.directory} has no genres; prepare it with {Parameter('labels')}"
            )
        return tuple(dict.fromkeys(genres))[: dadagp.MAX_GENRES]
