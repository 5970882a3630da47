"""The sections that score the models and the classifiers on test songs."""

from collections.abc import Iterator, Sequence

from gtr_ctrl.experiments.classifier_comparison import SongPrediction, compare_classifiers
from gtr_ctrl.experiments.document import Block, Heading, Paragraph, Table
from gtr_ctrl.experiments.queries import estimate_bits_per_note
from gtr_ctrl.experiments.runner import ExperimentConfig, ExperimentResults
from gtr_ctrl.experiments.sections.setup import name_model
from gtr_ctrl.experiments.statistics import ALPHA, format_p_value
from gtr_ctrl.metrics.intervals import Observation, estimate_mean
from gtr_ctrl.tokenization.likelihood import SCORED_BAR_COUNT


def build_likelihood_section(config: ExperimentConfig, results: ExperimentResults) -> Iterator[Block]:
    rows = []
    for system in config.systems:
        for model in config.list_models(system):
            if songs := results.likelihoods.get(model):
                trained = estimate_bits_per_note(songs)
                untrained = estimate_bits_per_note(songs, is_untrained=True)
                ratio = estimate_mean([Observation(song.bits, song.artist, song.untrained_bits) for song in songs])
                cells = [estimate.format_value(".3f") for estimate in (trained, untrained, ratio)]
                rows.append((name_model(config, system, model), trained.format_size(), *cells))
    if rows:
        yield Heading("Bits per note")
        yield Paragraph(
            f"On the first {SCORED_BAR_COUNT} bars of the test songs, in int8. Untrained is all-zero logits under the "
            "same token masks, so it shows what a tokenization gives for free. A compact model is also given the "
            "metre, and its tokens keep less detail of bends. The models differ in size and training too, so the gap "
            "between two rows does not measure the tokenizations alone."
        )
        yield Table(("Model", "Songs", "Trained", "Untrained", "Trained / untrained"), rows)


def build_classifier_section(predictions: Sequence[SongPrediction], is_split_by_song: bool) -> Iterator[Block]:
    if not predictions:
        return
    comparison = compare_classifiers(predictions)
    if comparison.p_value >= ALPHA:
        statement = "GPBERT does not beat the linear classifier: the difference is not significant."
    elif comparison.difference.value > 0:
        statement = "GPBERT beats the linear classifier."
    else:
        statement = "GPBERT does not beat the linear classifier: it is significantly worse."
    artists = "artists that the split by song may have trained on" if is_split_by_song else "test artists"
    yield Heading("GPBERT and the linear classifier")
    yield Paragraph(
        f"{statement} These are balanced accuracies on whole songs by {artists}, and the test permutes whole artists. "
        "The paper's 90.67% is on other songs, from a split that is not stated to separate artists."
    )
    cells = [estimate.format_value(".1%") for estimate in (comparison.gpbert, comparison.linear, comparison.difference)]
    yield Table(
        ("Songs", "GPBERT", "Linear classifier", "Difference", "Paired test"),
        [(comparison.gpbert.format_size(), *cells, format_p_value(comparison.p_value))],
    )
