"""Hypothesis strategies that generate Scores."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from gtr_ctrl.score import (
    Bar,
    Beat,
    Credits,
    Duration,
    Grace,
    Harmonic,
    Marker,
    Metre,
    Note,
    Strum,
    TempoChange,
    TrackBar,
    Trill,
    replace,
)
from gtr_ctrl.score.bend_curves import build_bend_curve
from gtr_ctrl.score.duration import QUARTER
from gtr_ctrl.score.notes import DYNAMICS
from gtr_ctrl.score.tunings import TUNINGS
from tests.support.builders import make_drum_track, make_song, make_track

deterministic_settings = settings(
    derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)

NOTE_EFFECTS = [
    *({name: True} for name in ("dead", "ghost", "staccato", "palm_mute", "let_ring", "hammer")),
    *({"accent": accent} for accent in ("normal", "heavy")),
    *({"slides": (slide,)} for slide in ("shift", "legato", "out_down", "out_up", "in_below", "in_above")),
    *({"bend": build_bend_curve(shape, 200)} for shape in ("bend", "prebend")),
    *({"harmonic": Harmonic(kind)} for kind in ("natural", "pinch", "semi")),
    {"vibrato": "slight"},
]
BEAT_EFFECTS = [
    {},
    {"strum": Strum("down")},
    {"pick": "up"},
    {"technique": "slap"},
    {"fade_in": True},
    {"whammy": build_bend_curve("dip", 200)},
]
# Each lasts one quarter note.
RHYTHMS = [
    [Duration(4)],
    [Duration(8)] * 2,
    [Duration(8, 1), Duration(16)],
    [Duration(8, 0, (3, 2))] * 3,
    [Duration(16, 0, (5, 4))] * 5,
    [Duration(16, 0, (7, 4))] * 7,
]
texts = st.text("abc <&>\"']é", min_size=1, max_size=12).map(str.strip).filter(bool)


@st.composite
def voices(draw, metre, string_count, with_dynamics):
    """One full voice of a bar. A `string_count` of 0 means drums."""
    quarter_count, remainder = divmod(metre.ticks, QUARTER)
    durations = [duration for _ in range(quarter_count) for duration in draw(st.sampled_from(RHYTHMS))]
    if remainder:
        durations.append(Duration(8))
    beats = []
    for duration in durations:
        velocity = draw(st.sampled_from(list(DYNAMICS.values()))) if with_dynamics else DYNAMICS["f"]
        if not string_count:
            drums = sorted(draw(st.sets(st.integers(35, 59), max_size=3)), reverse=True)
            notes = [Note(line, drum, velocity=velocity) for line, drum in enumerate(drums, 7 - len(drums))]
            beats.append(Beat(duration, tuple(notes)))
            continue
        notes = []
        for string in sorted(draw(st.sets(st.integers(1, string_count), max_size=3))):
            fret = draw(st.integers(0, 22))
            effects = draw(st.sampled_from([{}] * 10 + NOTE_EFFECTS + [{"trill": Trill(fret + 2)}]))
            if not notes and draw(st.integers(0, 9)) == 9:
                effects = {"grace": Grace(fret + 1, transition="hammer")}
            notes.append(Note(string, fret, velocity=velocity, **effects))
        if beats and beats[-1].notes and draw(st.integers(0, 4)) == 4:
            notes = [Note(note.string, note.fret, tie=True, velocity=velocity) for note in beats[-1].notes]
        beat_effects = draw(st.sampled_from(BEAT_EFFECTS)) if notes else {}
        beats.append(Beat(duration, tuple(notes), **beat_effects))
    return tuple(beats)


@st.composite
def scores(draw, tunings=("standard", "drop-d", "dadgad", "open-g", "drop-a"), max_voices=2, with_metadata=True):
    """Without `with_metadata` there is no title, marker, capo, dynamics, key signature or compound metre."""
    metres = [Metre(4, 4), Metre(3, 4), Metre(7, 8)]
    if with_metadata:
        metres.append(Metre(6, 8))
    max_capo = 3 if with_metadata else 0
    bars = []
    for bar_index in range(draw(st.integers(1, 3))):
        metre = draw(st.sampled_from(metres))
        tempos = (TempoChange(float(draw(st.integers(6, 20)) * 10)),) if bar_index and draw(st.booleans()) else ()
        bar = Bar(metre, swing=draw(st.sampled_from([None, "eighth"])), tempos=tempos)
        bar = replace(bar, repeat_open=draw(st.booleans()), repeat_plays=draw(st.sampled_from([0, 2, 4])))
        bar = replace(bar, endings=draw(st.sampled_from([(), (1,), (2, 3)])))
        if with_metadata:
            bar = replace(bar, key=draw(st.integers(-7, 7)), marker=draw(st.none() | texts.map(Marker)))
        bars.append(bar)

    def draw_track_bars(string_count):
        voice_counts = [draw(st.integers(1, max_voices)) for _ in bars]
        return [
            TrackBar(tuple(draw(voices(bar.metre, string_count, with_metadata)) for _ in range(voice_count)))
            for bar, voice_count in zip(bars, voice_counts, strict=True)
        ]

    tuning = TUNINGS[draw(st.sampled_from(tunings))]
    tracks = [
        make_track(*draw_track_bars(len(tuning)), tuning=tuning, capo=draw(st.integers(0, max_capo)), name=draw(texts)),
        make_track(*draw_track_bars(4), tuning=TUNINGS["bass"], program=34),
        make_drum_track(*draw_track_bars(0)),
    ]
    return make_song(*tracks, bars=bars, credits=Credits(draw(texts) if with_metadata else ""))
