"""Sampling prompts from test songs, and exporting them as DadaGP tokens."""

import random
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import cycle, islice, product
from pathlib import Path
from typing import NamedTuple

from gtr_ctrl.experiments.config import BANDS, EMPTY, FULL, GUIDED, PARTIAL, ExperimentSettings, get_band_instruments
from gtr_ctrl.experiments.songs import HeldOutSongs, extract_opening
from gtr_ctrl.formats.dadagp.writer import score_to_tokens
from gtr_ctrl.score import Bar, Beat, Duration, Mixer, Note, Score, TempoChange, Track, TrackBar
from gtr_ctrl.score.instruments import BASS, CLEAN, DEFAULT_PROGRAMS, DISTORTED, DRUMS, get_track_instrument
from gtr_ctrl.score.midi_channels import assign_channels
from gtr_ctrl.score.playability import GENERAL_MIDI_DRUMS, MAX_FRET
from gtr_ctrl.score.tunings import DRUM_TUNING, TUNINGS
from gtr_ctrl.utils.filesystem import create_directory, write_atomically

_MAX_SOURCE_SONGS = 300  # from which the instrument prompts are drawn
_CANDIDATE_SONG_COUNT = 8  # of which the one with the most of a band's instruments supplies a prompt
_FULL_PROMPT_BAR_COUNT = 2  # in the genre experiment
_MIN_BPM = 40
_MAX_BPM = 300
STANDARD_TUNING = TUNINGS["standard"]
_PROMPT_TUNINGS = {DRUMS: DRUM_TUNING, BASS: TUNINGS[BASS]}


class Prompt(NamedTuple):
    score: Score
    has_whole_bars: bool  # otherwise `score` is one bar, of which only each track's first beat is given
    artist: str = ""  # of the source song of a genre prompt

    def to_tokens(self) -> list[str]:
        """Return the DadaGP tokens that a sample starts with. They have no `end`, and a first beat no closing rests."""
        *tokens, _end_token = score_to_tokens(self.score, set())
        if self.has_whole_bars:
            return [*tokens, "new_measure"]
        first_wait_index = next(index for index, token in enumerate(tokens) if token.startswith("wait:"))
        return tokens[: first_wait_index + 1]


class _SongOpening(NamedTuple):
    bpm: float
    tracks: list[Track]  # from `_extract_first_notes`


def count_prompt_bars(group: str, prompt_type: str) -> int:
    """Return the number of bars in which a prompt has notes."""
    if prompt_type in (EMPTY, GUIDED):
        return 0
    return 1 if group in BANDS or prompt_type == PARTIAL else _FULL_PROMPT_BAR_COUNT


class PromptSampler:
    """Samples prompts reproducibly. A larger sample count extends the list that a smaller one gives."""

    def __init__(self, test_songs: HeldOutSongs, settings: ExperimentSettings) -> None:
        self.settings = settings
        self._test_songs = test_songs
        self._corpus = test_songs.corpus
        self._prompts: dict[tuple[str, bool], list[Prompt]] = {}  # by group, and whether they are partial

    def get_prompts(self, group: str, prompt_type: str) -> Sequence[Prompt | None]:
        """Return a prompt for each sample, or none if no song is suitable. None is the empty prompt."""
        count = self.settings.get_sample_count(group)
        if not count_prompt_bars(group, prompt_type):
            return [None] * count
        if (key := (group, prompt_type == PARTIAL)) not in self._prompts:
            # The seed omits the prompt type, so that the prompts at one index come from the same song.
            rng = random.Random(f"{self.settings.seed}/{group}")
            iter_prompts = self._iter_instrument_prompts if group in BANDS else self._iter_genre_prompts
            self._prompts[key] = list(islice(cycle(iter_prompts(group, prompt_type, rng)), count))
        return self._prompts[key]

    def find_artist(self, group: str, prompt_type: str, prompt_id: str) -> str:
        """Return the artist of the prompt whose 1-based number is `prompt_id`, or "" if there is none."""
        numbered_prompts = enumerate(self.get_prompts(group, prompt_type), 1)
        return next((prompt.artist for number, prompt in numbered_prompts if prompt and str(number) == prompt_id), "")

    @cached_property
    def _openings(self) -> list[_SongOpening]:
        songs = self._test_songs.distinct_songs[:_MAX_SOURCE_SONGS]
        return [
            _SongOpening(score.tempo.bpm, _extract_first_notes(score)) for score in map(self._corpus.load_score, songs)
        ]

    def _iter_instrument_prompts(self, band: str, prompt_type: str, rng: random.Random) -> Iterator[Prompt]:
        """Take each prompt's notes from one song, and only the instruments that it lacks from other songs."""
        instruments = get_band_instruments(band)
        fallback_tracks = {
            instrument: [track for opening in self._openings for track in opening.tracks if track.name == instrument]
            for instrument in instruments
        }
        if not all(fallback_tracks.values()):
            return
        while True:
            candidates = rng.choices(self._openings, k=_CANDIDATE_SONG_COUNT)
            opening = max(candidates, key=lambda song: len({track.name for track in song.tracks} & {*instruments}))
            tracks = [
                rng.choice([track for track in opening.tracks if track.name == name] or fallback_tracks[name])
                for name in instruments
            ]
            yield _build_first_beat_prompt(tracks[:1] if prompt_type == PARTIAL else tracks, opening.bpm)

    def _iter_genre_prompts(self, genre: str, prompt_type: str, rng: random.Random) -> Iterator[Prompt]:
        songs = self._test_songs.select_genre_songs(genre, self._test_songs.distinct_songs)
        rng.shuffle(songs)
        for song in songs:
            score = self._corpus.load_score(song)
            guitars = [track for track in _extract_first_notes(score) if track.name in (DISTORTED, CLEAN)]
            if not guitars:
                continue
            if prompt_type == PARTIAL:
                yield _build_first_beat_prompt(guitars[:1], score.tempo.bpm)._replace(artist=song.artist)
            else:
                yield Prompt(extract_opening(score, _FULL_PROMPT_BAR_COUNT), has_whole_bars=True, artist=song.artist)


def _extract_first_notes(score: Score) -> list[Track]:
    """Return a one-bar track, named after its instrument, for the first note of each track, in order of onset.

    The note keeps its string and fret, but is a quarter note in standard tuning.
    """
    timed_tracks = []
    for track in score.tracks:
        instrument = get_track_instrument(track)
        tuning = _PROMPT_TUNINGS.get(instrument, STANDARD_TUNING)
        frets = GENERAL_MIDI_DRUMS if instrument == DRUMS else range(MAX_FRET + 1)
        timed_notes = (
            ((bar_index, tick), Note(note.string, note.fret))
            for bar_index, bar in enumerate(track.bars)
            for tick, beat in bar.timed_beats()
            for note in reversed(beat.notes)
            if note.string <= len(tuning) and note.fret in frets
        )
        for onset, first_note in islice(timed_notes, 1):
            voice = (Beat(Duration(4), (first_note,)), Beat(Duration(2, 1)))
            mixer = Mixer(DEFAULT_PROGRAMS[instrument] or 0)
            timed_tracks.append(
                (onset, Track(instrument, tuning, (TrackBar((voice,)),), drums=instrument == DRUMS, mixer=mixer))
            )
    return [track for _, track in sorted(timed_tracks, key=lambda timed_track: timed_track[0])]


def _build_first_beat_prompt(tracks: list[Track], bpm: float) -> Prompt:
    tempo = TempoChange(float(min(max(round(bpm), _MIN_BPM), _MAX_BPM)))
    return Prompt(Score((Bar(),), assign_channels(tuple(tracks)), tempo), has_whole_bars=False)


def write_prompts(sampler: PromptSampler, prompt_directory: Path) -> None:
    """Write the prompts as DadaGP tokens, for other models. The unconditional prompts equal the full ones."""
    for group, prompt_type in product(sampler.settings.list_groups(), (FULL, PARTIAL)):
        directory = prompt_directory / group / prompt_type
        for prompt_number, prompt in enumerate(filter(None, sampler.get_prompts(group, prompt_type)), 1):
            data = "".join(f"{token}\n" for token in prompt.to_tokens()).encode()
            path = directory / f"{prompt_number}.txt"
            if not path.exists() or path.read_bytes() != data:
                create_directory(directory)
                write_atomically(path, data)
