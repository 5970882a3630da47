"""Measuring one sample, by the same rules whether it is generated, external or a real song."""

from gtr_ctrl.classification import linear
from gtr_ctrl.classification.gpbert import Classifier
from gtr_ctrl.errors import TabError
from gtr_ctrl.experiments.cache import compute_digest, compute_model_digest
from gtr_ctrl.experiments.config import SampleMetrics, SampleStatus, get_band_instruments
from gtr_ctrl.formats.dadagp.reader import tokens_to_score
from gtr_ctrl.formats.dadagp.writer import score_to_tokens
from gtr_ctrl.metrics import instrument_presence, pitch, rhythm
from gtr_ctrl.score import Score


class GenreClassifiers:
    """GPBERT, and the linear classifier from the same directory."""

    def __init__(self, gpbert: Classifier) -> None:
        self.gpbert = gpbert
        self.linear = linear.LinearClassifier.load(gpbert.path)
        self.digest = compute_digest((compute_model_digest(gpbert.path), self.linear.weights.tobytes()))


def normalize_score(score: Score) -> Score:
    """Return `score` after a round trip through DadaGP.

    That removes the MIDI programs, tunings and metres that a classifier reads but a DadaGP model cannot write.
    """
    return tokens_to_score(score_to_tokens(score, set()))


def make_broken_metrics(group: str, bar_count: int = 0) -> SampleMetrics:
    """A broken sample has none of the prompted instruments and no genre. Its other metrics are undefined."""
    return SampleMetrics(SampleStatus.BROKEN, bar_count, pip=0.0 if get_band_instruments(group) else None)


class SampleMeasurer:
    """Measures the first `bar_count` bars of samples."""

    def __init__(self, bar_count: int, classifiers: GenreClassifiers) -> None:
        self.bar_count = bar_count
        self._classifiers = classifiers
        self.cache_key = (bar_count, classifiers.digest)

    def measure_score(
        self, score: Score, group: str, prompt_bar_count: int = 0, expected_bar_count: int | None = None
    ) -> SampleMetrics:
        """For PIP, the bars that `score` lacks up to `expected_bar_count` (by default `bar_count`) are silent."""
        expected_bar_count = expected_bar_count or self.bar_count
        try:
            excerpt = normalize_score(score.only_bars(range(self.bar_count)))
        except TabError:
            return make_broken_metrics(group, len(score.bars))
        if not any(bar.note_count for track in excerpt.tracks for bar in track.bars[prompt_bar_count:]):
            return make_broken_metrics(group, len(score.bars))
        instruments = get_band_instruments(group)
        pip = instrument_presence.compute_prompted_presence(excerpt, instruments)
        return SampleMetrics(
            status=SampleStatus.SHORT if len(score.bars) < expected_bar_count else SampleStatus.COMPLETE,
            bar_count=len(score.bars),
            pce=pitch.compute_pitch_class_entropy(excerpt),
            gc=rhythm.compute_groove_consistency(excerpt),
            gc_sixteenths=rhythm.compute_sixteenth_groove_consistency(excerpt),
            pip=pip and pip * (len(excerpt.bars) / expected_bar_count),
            uip=instrument_presence.compute_unprompted_presence(excerpt, instruments),
            # Each name matches one track, so the repeated names match every track of their classes.
            uip_classes=instrument_presence.compute_unprompted_presence(excerpt, instruments * len(excerpt.tracks)),
            scores={} if instruments else self._classifiers.gpbert.compute_scores(excerpt),
            linear_genre="" if instruments else self._classifiers.linear.predict_genre(excerpt),
        )
