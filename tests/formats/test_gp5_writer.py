"""The limits, channels and charsets of Guitar Pro 5 files, and what the GP5 and DadaGP writers report."""

import io
from pathlib import Path

import guitarpro
import pytest

import gtr_ctrl
from gtr_ctrl.api import takes
from gtr_ctrl.errors import TabError
from gtr_ctrl.score import (
    QUARTER,
    Bar,
    Bend,
    BendPoint,
    ChordDiagram,
    Credits,
    Fade,
    Grace,
    Harmonic,
    Lyrics,
    Metre,
    MixChange,
    Mixer,
    Note,
    Score,
    TempoChange,
    Trill,
    replace,
)
from gtr_ctrl.score.harmonics import get_sounding_pitch
from gtr_ctrl.score.model import Fermata, PartialCapo
from gtr_ctrl.score.tunings import TUNINGS
from tests.support.builders import (
    list_onsets,
    make_bar,
    make_beat,
    make_drum_track,
    make_quarter_notes,
    make_song,
    make_track,
)

RIFF = make_quarter_notes(0, 1, 2, 3)


def build_note_song(**fields):
    return make_song(make_track(make_bar(make_beat(1, Note(1, 5, **fields)))))


def build_titled_song(title):
    return make_song(make_track(RIFF), credits=Credits(title))


def round_trip(score, format="gp5"):
    return gtr_ctrl.loads(gtr_ctrl.dumps(score, format).data)


LIMITS = {
    "bars": (1000, lambda count: make_song(make_track(*[RIFF] * count))),
    "tracks": (100, lambda count: Score((Bar(),), (make_track(RIFF),) * count)),
    "beats in a voice": (
        100,
        lambda count: make_song(make_track(make_bar(*[make_beat(64, (1, 0))] * count)), bars=[Bar(Metre(7, 4))]),
    ),
    "points in a bend": (240, lambda count: build_note_song(bend=Bend((BendPoint(0.5, 100),) * count))),
    "notice lines": (1000, lambda count: make_song(make_track(RIFF), credits=Credits(notice=("x",) * count))),
}


@pytest.mark.parametrize("limit_name", LIMITS)
def test_gp5_is_readable_at_limit_and_rejected_above_it(alphatab, tmp_path, limit_name):
    limit, build_score = LIMITS[limit_name]
    gtr_ctrl.save(build_score(limit), tmp_path / "a.gp5")
    assert len(alphatab.read(tmp_path / "a.gp5").notes) == build_score(limit).note_count
    with pytest.raises(TabError, match=rf"{limit + 1:,} {limit_name}.*write \.gp instead"):
        gtr_ctrl.dumps(build_score(limit + 1), "gp5")


@pytest.mark.parametrize(
    ("arguments", "message_fragment"),
    [
        (("generate", "--bars", 2000), "2,000 bars"),
        (("generate", "--tuning", "8-string"), "8 strings"),
        (("continue", "short.gp", "--bars", 1000), "1,001 bars"),
        (("add-track", "eight.gp", "--instruments", "bass"), "8 strings"),
    ],
)
def test_gp5_limits_are_checked_before_sampling(run_cli, monkeypatch, arguments, message_fragment):
    monkeypatch.setattr(takes, "generate_sequences", lambda *_: pytest.fail("sampling started"))
    gtr_ctrl.save(make_song(make_track(RIFF)), "short.gp")
    gtr_ctrl.save(make_song(make_track(RIFF, tuning=TUNINGS["eight-string"])), "eight.gp")
    run_cli(*arguments, "-o", "out.gp5").assert_error(1, message_fragment, "write .gp")


def test_gp5_keeps_frets_of_high_chord_diagram():
    chord = ChordDiagram("High", 22, (22, 23, 22, -1, -1, -1))
    actual = round_trip(make_song(make_track(make_bar(make_beat(1, (1, 22), chord=chord)))))
    assert actual.tracks[0].bars[0].voices[0][0].chord == replace(chord, first_fret=20)


@pytest.mark.parametrize("beat_count", [127, 128, 300])
@pytest.mark.parametrize("transition", ["fade", "tempo ramp"])
def test_gp5_shortens_and_reports_transition_above_127_beats(alphatab, tmp_path, transition, beat_count):
    def build_score(length):
        if transition == "fade":
            mix = MixChange(fades=(Fade("volume", 2, length),))
            return make_song(make_track(make_bar(make_beat(1, (1, 5), mix=mix))))
        return make_song(make_track(RIFF), bars=[Bar(tempos=(TempoChange(90.0, ramp=length),))])

    path = tmp_path / "a.gp5"
    left_out = gtr_ctrl.save(build_score(beat_count), path)
    assert gtr_ctrl.load(path) == build_score(127)
    assert len(alphatab.read(path).notes) == build_score(beat_count).note_count
    assert any("shortened to 127 beats" in entry for entry in left_out) == (beat_count > 127)


def test_long_fade_from_gp_file_converts_to_gp5():
    first_bar = make_bar(make_beat(1, (1, 5), mix=MixChange(fades=(Fade("volume", 2, 160),))))
    score = round_trip(make_song(make_track(first_bar, *[RIFF] * 45)), "gp")
    assert score.tracks[0].bars[0].voices[0][0].mix.fades == (Fade("volume", 2, 160),)
    assert round_trip(score).tracks[0].bars[0].voices[0][0].mix.fades == (Fade("volume", 2, 127),)


def read_programs(data):
    """Return the programs that a reader finds if it ignores the port, and if it indexes by port and channel."""
    tracks = guitarpro.parse(io.BytesIO(data)).tracks
    assert all(0 <= track.channel.channel < 16 and 0 <= track.channel.effectChannel < 16 for track in tracks)
    return [track.channel.instrument for track in tracks], [
        track.mixer.program for track in gtr_ctrl.loads(data).tracks
    ]


@pytest.mark.parametrize("programs", [range(20, 29), range(20, 35), [30] * 3 + [*range(40, 54), 30, 41], [30] * 70])
def test_gp5_keeps_programs_whether_or_not_reader_uses_ports(programs):
    # Two channels for each track, so that the later tracks start on further ports.
    mixers = [
        Mixer(program, port=index // 8 + 1, channel=2 * index, effect_channel=2 * index + 1)
        for index, program in enumerate(programs)
    ]
    tracks = (*(replace(make_track(RIFF), mixer=mixer) for mixer in mixers), make_drum_track(make_quarter_notes(36)))
    data, left_out = gtr_ctrl.dumps(Score((Bar(),), tracks), "gp5")
    assert read_programs(data) == ([*programs, 0], [*programs, 0])
    assert not left_out


def test_gp5_keeps_ten_programs_at_two_volumes_each():
    tracks = tuple(
        replace(make_track(RIFF), mixer=Mixer(24 + index % 10, volume=64 + 8 * (index // 10))) for index in range(20)
    )
    data = gtr_ctrl.dumps(Score((Bar(),), tracks), "gp5").data
    assert read_programs(data) == ([track.mixer.program for track in tracks],) * 2
    assert [track.mixer.volume for track in gtr_ctrl.loads(data).tracks] == [64] * 10 + [72] * 10


def test_gp5_reports_more_than_fifteen_programs():
    data, left_out = gtr_ctrl.dumps(make_song(*(make_track(RIFF, program=program) for program in range(16))), "gp5")
    assert read_programs(data)[1] == list(range(16))
    assert any("sounds of tracks past 15" in loss for loss in left_out)


@pytest.mark.parametrize(
    ("title", "charset"),
    [("Тихий вечер", "cp1251"), ("Tańcz głupia tańcz", "cp1250"), ("新长征路上的摇滚", "gbk"), ("命運是你家", "big5")],
)
def test_gp5_keeps_detected_charset_after_edit(title, charset):
    score = gtr_ctrl.loads(gtr_ctrl.dumps(build_titled_song(title), "gp5", charset).data)
    assert score.credits.title == round_trip(score, "gp").credits.title == title
    data, left_out = gtr_ctrl.dumps(replace(score, tempo=TempoChange(90)), "gp5")
    assert title.encode(charset) in data
    assert not left_out


@pytest.mark.parametrize("title", ["Déjà vu", "Ça ira", "Mañana", "À toi", "Für Elise", "Coração", "© 1999"])
def test_gp5_round_trips_western_title(title):
    assert round_trip(build_titled_song(title)).credits.title == title


@pytest.mark.parametrize(
    ("title", "charset"),
    [("Чиж", "cp1251"), ("Жизнь", "cp1251"), ("Ночь", "utf-8"), ("放手", "big5"), ("さくら", "shift_jis")],
)
def test_convert_decodes_short_title_or_reports_charset(run_cli, title, charset):
    gtr_ctrl.save(build_titled_song(title), "a.gp5", charset)
    result = run_cli("convert", "a.gp5", "a.gp")
    assert gtr_ctrl.load("a.gp").credits.title == title or "specify an encoding" in result.stderr
    assert run_cli("convert", "a.gp5", "b.gp5").exit_code == 0
    assert Path("b.gp5").read_bytes() == Path("a.gp5").read_bytes()


@pytest.mark.parametrize("format", ["gp5", "dadagp"])
@pytest.mark.parametrize("capos", [{"capo": 2}, {"capo": 1, "partial_capo": PartialCapo(2, (1, 3))}])
def test_capos_keep_every_pitch(format, capos):
    def get_pitches(score):
        track = score.tracks[0]
        note = track.bars[0].voices[0][0].notes[0]
        return track.pitch(1, note.grace.fret), track.pitch(1, note.trill.fret), get_sounding_pitch(track, note)

    note = Note(1, 5, grace=Grace(3), trill=Trill(7), harmonic=Harmonic("artificial", fret=12.0))
    score = make_song(make_track(make_bar(make_beat(1, note, (2, 0), (3, 0))), **capos))
    actual = round_trip(score, format)
    assert (list_onsets(actual), get_pitches(actual)) == (list_onsets(score), get_pitches(score))


def test_lyrics_of_a_missing_track_open_in_alphatab(alphatab, tmp_path):
    gtr_ctrl.save(make_song(make_track(RIFF), lyrics=Lyrics(3, ((1, "la"),))), tmp_path / "a.gp5")
    assert len(alphatab.read(tmp_path / "a.gp5").notes) == 4


SHARED_LOSSES = {
    "fermatas": make_song(make_track(RIFF), bars=[Bar(fermatas=(Fermata(),))]),
    "partial capo": make_song(make_track(RIFF, partial_capo=PartialCapo(2, (3,)))),
    "endings past the eighth": make_song(make_track(RIFF), bars=[Bar(endings=(9,))]),
    "simile marks": make_song(make_track(RIFF, replace(RIFF, simile="one"))),
    "wide vibrato": make_song(make_track(make_bar(make_beat(1, (1, 0), whammy_vibrato="wide")))),
    "tremolo picking speeds": build_note_song(tremolo=64),
    "trill speeds": build_note_song(trill=Trill(7, 8)),
    "harmonic nodes": build_note_song(harmonic=Harmonic("pinch", fret=12.0)),
    "dead marks on tied notes": build_note_song(tie=True, dead=True),
}
GP5_LOSSES = {
    "tempo changes between beats": make_song(
        make_track(make_bar(make_beat(1, (1, 0)))), bars=[Bar(tempos=(TempoChange(90, QUARTER),))]
    ),
    "lyric lines past the fifth": make_song(make_track(RIFF), lyrics=Lyrics(1, ((1, "la"),) * 6)),
    "separate kits and levels": make_song(
        make_drum_track(make_quarter_notes(36)),
        replace(make_drum_track(make_quarter_notes(38)), mixer=Mixer(0, volume=40)),
    ),
}
DADAGP_LOSSES = {
    "double bar lines": make_song(make_track(RIFF), bars=[Bar(double_bar=True)]),
    "tempo names": make_song(make_track(RIFF), tempo=TempoChange(120, name="Allegro")),
    "tunings": make_song(make_track(RIFF, tuning=TUNINGS["dadgad"])),
    "mute and solo": make_song(replace(make_track(RIFF), mixer=Mixer(mute=True))),
    "bend heights": build_note_song(bend=Bend((BendPoint(0, 0), BendPoint(1, 30)))),
}


@pytest.mark.parametrize(
    ("format", "loss"),
    [
        *(("gp5", loss) for loss in SHARED_LOSSES | GP5_LOSSES),
        *(("dadagp", loss) for loss in SHARED_LOSSES | DADAGP_LOSSES),
    ],
)
def test_writer_reports_loss_only_if_it_occurs(format, loss):
    score = (SHARED_LOSSES | GP5_LOSSES | DADAGP_LOSSES)[loss]
    assert any(entry.startswith(loss) for entry in gtr_ctrl.dumps(score, format).left_out)
    assert not any(entry.startswith(loss) for entry in gtr_ctrl.dumps(make_song(make_track(RIFF)), format).left_out)
