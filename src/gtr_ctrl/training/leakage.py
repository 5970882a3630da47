"""Which songs a model's weights have been trained on, so that no metric is measured on them."""

import logging
from collections.abc import Sequence
from pathlib import Path

from gtr_ctrl.corpus import membership
from gtr_ctrl.corpus.database import Corpus, SongRecord
from gtr_ctrl.corpus.membership import TrainingSetIndex

_logger = logging.getLogger(__name__)


def collect_seen_songs(
    corpus: Corpus, songs: Sequence[SongRecord], inherited_songs: TrainingSetIndex | None
) -> TrainingSetIndex:
    """Return the index of a model that has `inherited_songs` and is then trained on `songs`."""
    current = TrainingSetIndex.from_fingerprints(corpus.iter_fingerprints(songs))
    return current.merge(inherited_songs) if inherited_songs else current


def find_leaked_paths(
    corpus: Corpus,
    training_songs: Sequence[SongRecord],
    held_out_songs: Sequence[SongRecord],
    inherited_songs: TrainingSetIndex | None,
) -> list[str]:
    """Return the paths of the `held_out_songs` that match a base model's song other than the `training_songs`.

    `prepare` has already compared the corpus's own splits, with whole fingerprints.
    """
    if inherited_songs is None:
        return []
    other_songs = inherited_songs.subtract(TrainingSetIndex.from_fingerprints(corpus.iter_fingerprints(training_songs)))
    fingerprints = zip(held_out_songs, corpus.iter_fingerprints(held_out_songs), strict=True)
    paths = [song.path for song, fingerprint in fingerprints if other_songs.has_fingerprint(*fingerprint)]
    if paths:
        _logger.warning(
            f"The model was already trained on {len(paths):,} of the {len(held_out_songs):,} validation and test "
            f"songs in {corpus.directory}, such as {paths[0]!r}. They are excluded from its metrics."
        )
    return paths


def warn_of_unknown_songs(model_directory: Path) -> None:
    _logger.warning(
        f"{model_directory} has no {membership.FILE_NAME}, so its training songs are unknown. If they include "
        "validation or test songs of this corpus, the metrics are too optimistic."
    )
