"""Finding and measuring the samples of other models, which are files in GROUP/PROMPT/ directories."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gtr_ctrl.errors import RequestError, TabError
from gtr_ctrl.experiments.cache import ResultCache, compute_digest
from gtr_ctrl.experiments.config import GROUPS, PROMPTS, Condition, Sample, SampleMetrics, SampleStatus
from gtr_ctrl.experiments.measurement import SampleMeasurer, make_broken_metrics
from gtr_ctrl.experiments.prompts import PromptSampler, count_prompt_bars
from gtr_ctrl.formats import registry
from gtr_ctrl.formats.discovery import find_tabs

_logger = logging.getLogger(__name__)

_GROUPS = [group for groups in GROUPS.values() for group in groups]
_LAYOUT = f"GROUP/PROMPT/, where GROUP is one of {', '.join(_GROUPS)} and PROMPT one of {', '.join(PROMPTS)}"


class SampleFile(NamedTuple):
    condition: Condition
    path: Path
    source: str  # the path relative to the system's directory

    def compute_key(self) -> str:
        content = None
        with suppress(OSError):  # an unreadable file is a broken sample
            content = self.path.read_bytes()
        return compute_digest((self.source, content))


def find_sample_files(system: str, root_directory: Path) -> list[SampleFile]:
    """Every .txt file in a condition's directory is a sample, even if it is empty or has no DadaGP tokens."""
    tab_paths = set(find_tabs(root_directory))
    files = []
    for path in find_tabs(root_directory, all_formats=True):
        relative_path = path.relative_to(root_directory)
        match [part.strip().casefold() for part in relative_path.parent.parts]:
            case [group, prompt_type, *_] if group in _GROUPS and prompt_type in PROMPTS:
                if path in tab_paths or path.suffix.lower() == ".txt":
                    condition = Condition(system, group, prompt_type)
                    files.append(SampleFile(condition, path, f"./{relative_path.as_posix()}"))
            case _ if path in tab_paths:
                raise RequestError(f"{path} matches no condition; put it in {_LAYOUT}", parameter="samples")
    if not files:
        raise RequestError(f"{root_directory} holds no tabs; put them in {_LAYOUT}", parameter="samples")
    return files


def measure_sample_files(
    files: list[SampleFile], prompt_sampler: PromptSampler, measurer: SampleMeasurer, cache: ResultCache
) -> Iterator[Sample]:
    """A file is matched to the exported prompt that has the same name."""
    all_metrics = cache.compute_results(
        "measuring files",
        measurer.cache_key,
        {file.compute_key(): file for file in files},
        partial(map, partial(_measure_file, measurer)),
        SampleMetrics,
    )
    broken_paths = []
    for file, metrics in zip(files, all_metrics, strict=True):
        if metrics.status is SampleStatus.BROKEN:
            broken_paths.append(file.path)
        artist = prompt_sampler.find_artist(file.condition.group, file.condition.prompt, file.path.stem)
        yield Sample(file.condition, file.source, metrics, file.path.stem, artist)
    if broken_paths:
        _logger.warning(
            f"{len(broken_paths):,} of {len(files):,} samples are unreadable or have no note after their prompt, "
            f"such as {broken_paths[0]}. They count as broken."
        )


def _measure_file(measurer: SampleMeasurer, file: SampleFile) -> SampleMetrics:
    _, group, prompt_type = file.condition
    try:
        score = registry.load(file.path)
    except TabError:
        return make_broken_metrics(group)
    return measurer.measure_score(score, group, count_prompt_bars(group, prompt_type))
