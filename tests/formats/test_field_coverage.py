"""Every field of a Score is written or reported by every format. A new field fails here until it has a sample."""

import msgspec
import pytest

from gtr_ctrl import score as model
from gtr_ctrl.formats import registry
from gtr_ctrl.score import (
    QUARTER,
    Bar,
    Beaming,
    Beat,
    Bend,
    BendPoint,
    ChordDiagram,
    Credits,
    Duration,
    Fade,
    Fermata,
    Grace,
    Harmonic,
    Lyrics,
    Marker,
    Master,
    Metre,
    MixChange,
    Mixer,
    Note,
    Page,
    PartialCapo,
    Score,
    Sound,
    Strum,
    TempoChange,
    Track,
    TrackBar,
    Trill,
    replace,
)
from gtr_ctrl.score.bend_curves import build_bend_curve
from gtr_ctrl.score.tunings import TUNINGS
from tests.support.builders import make_bar, make_beat, make_drum_track, make_quarter_notes, make_song, make_track

CHORD = ChordDiagram("Am", 1, (0, 3, 4, 4, 0, -1))
BEND = Bend((BendPoint(0, 0), BendPoint(0.5, 200), BendPoint(1, 200)))
FADE = Fade("volume", 4)
PAGE = Page((210, 297), (10, 10, 10, 10), 1.0, 0, ("",) * 7 + ("\n", ""))

# For each struct: the path of one instance in the base Score, and the instance to put there if the base has none.
TRACK_PATH = ("tracks", 1)
BEAT_PATH = (*TRACK_PATH, "bars", 0, "voices", 0, 1)
NOTE_PATH = (*BEAT_PATH, "notes", 0)
INSTANCES = {
    Score: ((), None),
    Credits: (("credits",), None),
    Lyrics: (("lyrics",), Lyrics(1, ((1, "la la"),))),
    Page: (("page",), PAGE),
    Master: (("master",), None),
    Bar: (("bars", 1), None),
    Metre: (("bars", 0, "metre"), None),
    Marker: (("bars", 0, "marker"), Marker("Verse")),
    TempoChange: (("bars", 0, "tempos", 0), None),
    Fermata: (("bars", 0, "fermatas"), (Fermata(),)),
    Track: (TRACK_PATH, None),
    PartialCapo: ((*TRACK_PATH, "partial_capo"), PartialCapo(2, (3,))),
    Mixer: ((*TRACK_PATH, "mixer"), None),
    Sound: ((*TRACK_PATH, "mixer"), Mixer(sampled=True, channel=4, effect_channel=5)),
    TrackBar: ((*TRACK_PATH, "bars", 1), None),
    Beat: (BEAT_PATH, None),
    Duration: ((*BEAT_PATH, "duration"), None),
    Strum: ((*BEAT_PATH, "strum"), Strum("down")),
    ChordDiagram: ((*BEAT_PATH, "chord"), CHORD),
    Beaming: ((*BEAT_PATH, "beaming"), Beaming(split=True)),
    MixChange: ((*BEAT_PATH, "mix"), MixChange()),
    Fade: ((*BEAT_PATH, "mix"), MixChange(fades=(FADE,))),
    Note: (NOTE_PATH, None),
    Bend: ((*NOTE_PATH, "bend"), BEND),
    BendPoint: ((*NOTE_PATH, "bend"), BEND),
    Grace: ((*NOTE_PATH, "grace"), Grace(4)),
    Harmonic: ((*NOTE_PATH, "harmonic"), Harmonic("artificial")),
    Trill: ((*NOTE_PATH, "trill"), Trill(8)),
}
SUBPATHS = {Sound: ("sound",), Fermata: (0,), Fade: ("fades", 0), BendPoint: ("points", 1)}
FIELD_PATHS = {
    "Note.let_ring": (*BEAT_PATH, "notes", 1, "let_ring"),  # no later note on that string stops it
    "Beat.grace": (*BEAT_PATH[:-1], 2, "grace"),  # a single note, so that the next beat can be its main note
    "Bar.double_bar": ("bars", 0, "double_bar"),  # not a bar with a repeat sign
}

NESTED = object()  # a field that only holds other structs, which have samples of their own
SAMPLES = {
    Score: {
        **dict.fromkeys(("bars", "tracks", "credits", "master"), NESTED),
        "tempo": TempoChange(90.0),
        "lyrics": Lyrics(1, ((1, "la la"),)),
        "page": PAGE,
        "kept": ("<GPIF><Score/><MasterTrack/><Tracks/></GPIF>",),
        "attachments": (("Content/Assets/a.mp3", b"audio"),),
        "unsupported": ("a feature",),
    },
    Credits: {**dict.fromkeys(Credits.__struct_fields__, "text"), "notice": ("text",)},
    Lyrics: {"track": 2, "lines": ((1, "do re"),)},
    Page: {"size": (100, 100), "margins": (5, 5, 5, 5), "scale": 0.5, "shown": 1, "templates": ("a\nb",) * 9},
    Master: {"volume": 50, "reverb": 3, "equaliser": (1.0,) * 11},
    Bar: {
        "metre": NESTED,
        "key": 3,
        "minor": True,
        "swing": "eighth",
        "tempos": (),
        "marker": Marker("Verse"),
        "repeat_open": True,
        "repeat_plays": 3,
        "endings": (2,),
        "directions": ("Da Capo",),
        "double_bar": True,
        "pickup": True,
        "beam_groups": (3, 3, 2, 0),
        "kept": ("<FreeTime/>",),
        "fermatas": (Fermata(),),
    },
    Metre: {"beats": 6, "unit": 2},
    Marker: {"text": "Chorus", "colour": (0, 0, 255), "letter": "A"},
    TempoChange: {
        "bpm": 60.0,
        "tick": 2 * QUARTER,
        "ramp": 2,
        "name": "Lento",
        "hidden": True,
        "track": 1,
        "unit": 1.5,
        "linear": True,
    },
    Fermata: {"tick": QUARTER, "kind": "long", "length": 1.0},
    Track: {
        **dict.fromkeys(("bars", "mixer"), NESTED),
        "name": "Other",
        "tuning": tuple(pitch - 1 for pitch in TUNINGS["standard"]),
        "capo": 2,
        "drums": True,
        "frets": 21,
        "twelve_string": True,
        "banjo": True,
        "colour": (0, 0, 255),
        "view": ("tablature", "notation"),
        "clefs": (12, 12),
        "lower_staff": True,
        "kept": NESTED,  # see test_gpif.py
        "partial_capo": PartialCapo(2, (3,)),
        "chord_library": (CHORD,),
    },
    PartialCapo: {"fret": 4, "strings": (2,)},
    Mixer: {
        **dict.fromkeys(("bank", "volume", "balance", "chorus", "reverb", "phaser", "tremolo"), 16),
        **dict.fromkeys(("mute", "solo", "sampled"), True),
        "program": 0,
        "port": 2,
        "channel": 12,
        "effect_channel": 13,
        "humanise": 5,
        "accentuation": 2,
        "sound": NESTED,
        "equaliser": (1.0,) * 4,
    },
    Sound: {"numbers": (1, 1, 1, 1), "effect": "Amp", "effect_category": "Amps"},
    TrackBar: {"voices": NESTED, "line_break": "break", "simile": "one", "kept": ("<Ottavia>8va</Ottavia>",)},
    Beat: {
        **dict.fromkeys(("duration", "notes"), NESTED),
        **dict.fromkeys(("rasgueado", "fade_in", "blank"), True),
        "grace": "before",
        "strum": Strum("down"),
        "pick": "up",
        "technique": "pop",
        "text": "text",
        "octave": 1,
        "whammy": build_bend_curve("dip", 200),
        "whammy_vibrato": "slight",
        "chord": CHORD,
        "mix": MixChange(fades=(FADE,)),
        "beaming": Beaming(split=True),
        "kept": ("<FutureMark/>",),
    },
    Duration: {"value": 16, "dots": 1, "tuplet": (3, 2)},
    Strum: {"direction": "up", "value": 16, "arpeggio": True},
    ChordDiagram: {
        "name": "A",
        "first_fret": 3,
        "frets": (5, 5, 5, 7, 7, 5),
        "barres": ((1, 1, 5),),
        "show_fingers": True,
        "fingers": (-1, 1, 3, 2, -1, -1),
        "recipe": (9, 4, 0, 9, 0, 0, 0, 0, 0, 1),
        "degrees": (False,) * 7,
        "kept": NESTED,  # see test_gpif.py
    },
    Beaming: {
        **dict.fromkeys(("join", "force_bracket", "split_secondary_tuplet"), True),
        "split": False,
        "stem": "up",
        "bracket": "start",
        "split_secondary": 1,
    },
    MixChange: {
        "program": 0,
        "sound": Sound((1, 1, 1, 1)),
        "sampled": True,
        "fades": (FADE,),
        "wah": 100,
        "show_wah": True,
        "preset": "a;b;c",
    },
    Fade: {"control": "reverb", "value": 8, "beats": 2, "all_tracks": True},
    Note: {
        **dict.fromkeys(("tie", "dead", "ghost", "staccato", "palm_mute", "let_ring", "hammer"), True),
        "string": 2,
        "fret": 9,
        "accent": "heavy",
        "vibrato": "slight",
        "slides": ("out_down",),
        "bend": BEND,
        "harmonic": Harmonic("pinch"),
        "grace": Grace(4),
        "trill": Trill(8),
        "tremolo": 16,
        "velocity": 47,
        "left_finger": 1,
        "right_finger": 2,
        "sustain": 0.5,
        "swap_accidental": True,
        "unfretted": True,
        "stroke": 91,
        "kept": ("<Ornament>Turn</Ornament>",),
    },
    Bend: {"points": build_bend_curve("prebend", 100).points, "preset": 1},
    BendPoint: {"position": 0.25, "cents": 300, "vibrato": True},
    Grace: {
        **dict.fromkeys(("dead", "on_beat", "unfretted"), True),
        "fret": 5,
        "value": 16,
        "transition": "slide",
        "velocity": 47,
    },
    Harmonic: {"kind": "natural", "fret": 13.0, "interval": 19},
    Trill: {"fret": 9, "value": 32},
}

# Fields that have no effect on what a musician sees or hears, with the formats that may ignore them.
ALL_FORMATS = set(registry.FORMATS)
IGNORING_FORMATS = {
    **dict.fromkeys(("Mixer.port", "Mixer.channel", "Mixer.effect_channel"), ALL_FORMATS),  # writers assign channels
    "Fermata.kind": {"midi"},  # `length` determines the duration
    "Lyrics.track": {"tab"},  # the lyrics are printed as a block of text
    "TempoChange.track": ALL_FORMATS,  # the change applies to all tracks
    "Beat.blank": ALL_FORMATS,  # an editor's placeholder
    **dict.fromkeys(("Note.unfretted", "Grace.unfretted"), ALL_FORMATS),  # the same as fret 0
    **dict.fromkeys(("Bend.preset", "ChordDiagram.recipe", "ChordDiagram.degrees"), ALL_FORMATS),  # dialog state
    **dict.fromkeys(("MixChange.show_wah", "MixChange.preset"), ALL_FORMATS),  # they qualify `wah` and `program`
}
# Features that writers report unconditionally, or for a whole struct, with the fields that each one covers.
FIELDS_BY_REPORTED_FEATURE = {
    "strings and frets": {"Track.capo", "Note.string"},
    "track names and sounds": {"Track.name", "Mixer.program"},
    "exact rhythms": {"Duration", "Beat.grace", "Grace.value", "Grace.on_beat"},
    "title and credits": {"Credits"},
    "lyrics": {"Lyrics"},
    "notation and display settings": {"Page", "Beaming"},
    "the position of tempo changes within a bar": {"TempoChange.tick"},
    "Guitar Pro 5 sounds": {"Sound"},
    "page layout": {"Page"},
    "markers": {"Marker"},
    "fermatas": {"Fermata"},
    "partial capo": {"PartialCapo"},
    "strums": {"Strum"},
    "chord diagrams": {"ChordDiagram"},
    "beaming": {"Beaming"},
    "mixer changes": {"Fade"},
    "the timing of bends": {"BendPoint.position"},
    "the type and node of artificial harmonics": {"Harmonic"},
    "the speed of trills": {"Trill.value"},
    "the upper note of trills": {"Trill.fret"},
}


def replace_at(value, path, change):
    """Return `value` with `change` applied to the item at `path`, a sequence of field names and tuple indices."""
    if not path:
        return change(value)
    key, *rest = path
    if isinstance(key, int):
        return (*value[:key], replace_at(value[key], rest, change), *value[key + 1 :])
    return replace(value, **{key: replace_at(getattr(value, key), rest, change)})


def build_base_score():
    guitar_bar = make_bar(make_beat(8, (3, 6)), make_beat(8, (3, 6), (4, 6)), *[make_beat(8, (3, 6))] * 4)
    bars = [Bar(tempos=(TempoChange(100.0, QUARTER),)), Bar(tempos=(TempoChange(80.0),), repeat_plays=2)]
    drum_bar = make_bar(make_beat(4, (1, 38)))
    return make_song(
        make_track(*[make_quarter_notes(0, 1, 2)] * 2),
        make_track(guitar_bar, guitar_bar),
        make_drum_track(drum_bar, drum_bar),
        bars=bars,
    )


def test_every_field_has_a_sample():
    structs = {value for value in vars(model).values() if isinstance(value, type) and issubclass(value, msgspec.Struct)}
    assert {struct: set(samples) for struct, samples in SAMPLES.items()} == {
        struct: set(struct.__struct_fields__) for struct in structs
    }


@pytest.mark.parametrize("format_name", registry.FORMATS)
def test_every_field_is_written_or_reported(format_name):
    silently_dropped = []
    for struct, (path, instance) in INSTANCES.items():
        base = replace_at(build_base_score(), path, lambda old, instance=instance: instance or old)
        before = registry.dumps(base, format_name)
        covered = set().union(*(FIELDS_BY_REPORTED_FEATURE.get(feature, ()) for feature in before.left_out))
        for field, sample in SAMPLES[struct].items():
            name = f"{struct.__name__}.{field}"
            if sample is NESTED or format_name in IGNORING_FORMATS.get(name, ()) or covered & {name, struct.__name__}:
                continue
            field_path = FIELD_PATHS.get(name, (*path, *SUBPATHS.get(struct, ()), field))
            changed = replace_at(base, field_path, lambda _, sample=sample: sample)
            after = registry.dumps(changed, format_name)
            if after.data == before.data and after.left_out <= before.left_out:
                silently_dropped.append(name)
    assert not silently_dropped, " ".join(silently_dropped)
