"""The six instrument classes of the GTR-CTRL paper, and the classification of tracks into them."""

from collections import Counter

from gtr_ctrl.score.model import Track

DISTORTED = "distorted"
CLEAN = "clean"
BASS = "bass"
DRUMS = "drums"
LEADS = "leads"
PADS = "pads"
INSTRUMENTS = (DISTORTED, CLEAN, BASS, DRUMS, LEADS, PADS)

PIANO = "piano"  # LEADS with a fixed MIDI program
ACOUSTIC = "acoustic"  # CLEAN with a fixed MIDI program
VOCALS = "vocals"  # LEADS with a fixed MIDI program, and one note at a time
GUITAR = "guitar"  # DISTORTED or CLEAN, matching the song that the track is added to

# The roles of a guitar.
RHYTHM = "rhythm"
LEAD = "lead"
ROLES = (RHYTHM, LEAD)

# General MIDI programs, 0-based. Drums have none.
DEFAULT_PROGRAMS = {DISTORTED: 30, CLEAN: 27, BASS: 33, DRUMS: None, LEADS: 0, PADS: 48}
FIXED_PROGRAMS = {PIANO: 0, ACOUSTIC: 25, VOCALS: 85}

# DadaGP's classification of the General MIDI programs. Every other program is LEADS.
_INSTRUMENT_BY_PROGRAM = {
    **dict.fromkeys((*range(24, 29), *range(104, 108)), CLEAN),
    **dict.fromkeys(range(29, 32), DISTORTED),
    **dict.fromkeys(range(32, 40), BASS),
    **dict.fromkeys((*range(48, 56), *range(88, 96), 97, *range(100, 104)), PADS),
}


def get_instrument_family(name: str) -> str:
    """Return the member of INSTRUMENTS that `name` belongs to."""
    return get_program_instrument(FIXED_PROGRAMS[name]) if name in FIXED_PROGRAMS else name


def get_instrument_order(name: str) -> int:
    """Return the sort key of `name` in the track order that the model is trained on."""
    return INSTRUMENTS.index(get_instrument_family(name))


def get_program_instrument(program: int) -> str:
    return _INSTRUMENT_BY_PROGRAM.get(program, LEADS)


def get_track_instrument(track: Track, start: int = 0, stop: int | None = None) -> str:
    """Return the instrument class of `track.bars[start:stop]`."""
    return DRUMS if track.drums else get_program_instrument(find_main_program(track, start, stop))


def find_main_program(track: Track, start: int = 0, stop: int | None = None) -> int:
    """Return the MIDI program that plays the most notes of `track.bars[start:stop]`. A track can change its program."""
    program = track.mixer.program
    bars = track.bars[:stop]
    distinct_bars = dict(zip(map(id, bars), bars, strict=True))  # by identity, which hashes no note
    bars_with_changes = {
        key
        for key, bar in distinct_bars.items()
        for voice in bar.voices
        for beat in voice
        if beat.mix and beat.mix.program is not None
    }
    if not bars_with_changes:
        return program
    note_counts: Counter[int] = Counter()
    for bar_index, bar in enumerate(bars):
        is_counted = bar_index >= start
        if id(bar) not in bars_with_changes:
            note_counts[program] += bar.note_count if is_counted else 0
            continue
        for _, beat in bar.timed_beats():
            if beat.mix and beat.mix.program is not None:
                program = beat.mix.program
            note_counts[program] += len(beat.notes) if is_counted else 0
    return max(note_counts, key=note_counts.__getitem__, default=program)
