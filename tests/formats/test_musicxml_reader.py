import io
import zipfile

import pytest

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import limits, registry
from gtr_ctrl.score import QUARTER, Bar, Beat, Duration, Harmonic, Marker, Metre, Note, Strum, TempoChange, TrackBar
from gtr_ctrl.score.lyrics import assign_syllables
from tests.support.builders import list_onsets, make_band_song, make_song, make_track

COMMON_TIME = "<divisions>2</divisions><time><beats>4</beats><beat-type>4</beat-type></time>"
TIE_START, TIE_STOP = '<tie type="start"/>', '<tie type="stop"/>'


def build_note(name, duration=8, extra=""):
    pitch = f"<pitch><step>{name[0]}</step><octave>{name[1]}</octave></pitch>"
    return f"<note>{pitch}<duration>{duration}</duration>{extra}</note>"


def build_position(string, fret):
    return f"<notations><technical><string>{string}</string><fret>{fret}</fret></technical></notations>"


def build_tuning(names="E2 A2 D3 G3 B3 E4", staff=1, capo=0):
    lines = "".join(
        f'<staff-tuning line="{line}"><tuning-step>{step}</tuning-step><tuning-octave>{octave}</tuning-octave>'
        "</staff-tuning>"
        for line, (step, octave) in enumerate(names.split(), 1)
    )
    clef = f'<clef number="{staff}"><sign>TAB</sign></clef>'
    return f'{clef}<staff-details number="{staff}">{lines}<capo>{capo}</capo></staff-details>'


def build_backup(duration=8):
    return f"<backup><duration>{duration}</duration></backup>"


def build_direction(content, sound=""):
    return f"<direction><direction-type>{content}</direction-type>{sound}</direction>"


def build_document(*measures, attributes="", title="Song"):
    first = f"<attributes>{COMMON_TIME}{attributes}</attributes>{measures[0]}"
    part = "".join(f"<measure>{measure}</measure>" for measure in (first, *measures[1:]))
    return f'<score-partwise><movement-title>{title}</movement-title><part id="P1">{part}</part></score-partwise>'


def build_archive(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("META-INF/container.xml", '<container><rootfile full-path="a/song.xml"/></container>')
        archive.writestr("other.xml", "<other/>")
        archive.writestr("a/song.xml", content)
    return buffer.getvalue()


def list_attacks(score):
    """Return (track index, bar index, onset in quarter notes, pitch)."""
    return sorted(
        (track_index, bar_index, tick / QUARTER, track.pitch(note.string, note.fret))
        for track_index, track in enumerate(score.tracks)
        for bar_index, bar in enumerate(track.bars)
        for tick, beat in bar.timed_beats()
        for note in beat.notes
        if not note.tie
    )


def export_and_import(score):
    return registry.read_data(registry.dumps(score, "musicxml").data)


def test_exported_band_keeps_onsets_and_tunings():
    score = make_band_song(1, length=4)
    imported = export_and_import(score)
    assert list_onsets(imported.score) == list_onsets(score)
    assert imported.unfretted_track_indices == ()


def test_exported_techniques_are_read():
    notes = [
        Note(3, 5, hammer=True, palm_mute=True, left_finger=1),
        Note(3, 7, slides=("legato",), let_ring=True, velocity=47),
        Note(3, 9, slides=("shift",), vibrato="slight", accent="heavy"),
        Note(3, 12, harmonic=Harmonic("natural"), staccato=True),
        Note(2, 5, dead=True, right_finger=2),
        Note(2, 5, ghost=True, tremolo=32, slides=("out_down",)),
    ]
    beats = [Beat(Duration(8), (note,)) for note in notes]
    beats.append(Beat(Duration(), (Note(1, 0), Note(2, 1)), strum=Strum("up", arpeggio=True), pick="up", text="a"))
    score = make_song(make_track(TrackBar((tuple(beats),)), capo=2))
    track = export_and_import(score).score.tracks[0]
    assert (track.bars, track.tuning, track.capo) == (score.tracks[0].bars, score.tracks[0].tuning, 2)


def test_exported_bar_properties_are_read():
    bars = (
        Bar(key=-3, minor=True, repeat_open=True, marker=Marker("Verse"), directions=("Segno",), swing="eighth"),
        Bar(endings=(1, 2), repeat_plays=3, tempos=(TempoChange(90, QUARTER, unit=1.5),)),
        Bar(endings=(3,), directions=("Da Coda",), double_bar=True),
        Bar(directions=("Da Segno al Coda",)),
        Bar(Metre(6, 8), directions=("Coda",)),
    )
    track_bar = TrackBar(((Beat(Duration(2), (Note(1, 0),)),),))
    assert export_and_import(make_song(make_track(*[track_bar] * 5), bars=bars)).score.bars == bars


@pytest.mark.parametrize("charset", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_declared_charset_is_used_for_bytes_and_ignored_for_str(charset):
    text = f'<?xml version="1.0" encoding="{charset.removesuffix("-sig")}"?>'
    text += build_document(build_note("C4"), title="Étude")
    for data in (text, text.encode(charset), build_archive(text.encode(charset))):
        assert registry.loads(data).credits.title == "Étude"


def test_timewise_document_is_read():
    measure = f'<measure><part id="A">{build_note("C4", 4)}</part><part id="B">{build_note("D4", 4)}</part></measure>'
    score = registry.loads(f"<score-timewise>{2 * measure}</score-timewise>")
    assert list_attacks(score) == [(0, 0, 0, 60), (0, 1, 0, 60), (1, 0, 0, 62), (1, 1, 0, 62)]


def test_transposing_part_is_unfretted_at_concert_pitch_and_key():
    attributes = "<key><fifths>2</fifths></key><transpose><chromatic>-2</chromatic></transpose>"
    imported = registry.read_data(build_document(build_note("D4"), attributes=attributes))
    assert list_attacks(imported.score) == [(0, 0, 0, 60)]
    assert (imported.score.bars[0].key, imported.unfretted_track_indices) == (0, (0,))


def test_pickup_voices_and_piano_staves():
    lower = "<forward><duration>3</duration></forward>" + build_note("C3", 5, "<voice>5</voice><staff>2</staff>")
    upper = build_note("E4") + build_note("G4", extra="<chord/>") + build_backup(4) + build_note("C4", 4)
    score = registry.loads(build_document(build_note("G4", 2), upper + build_backup() + lower))
    assert list_attacks(score) == [(0, 0, 0, 67), (0, 1, 0, 64), (0, 1, 0, 67), (0, 1, 2, 60), (1, 1, 1.5, 48)]
    assert (score.bar_ticks(0), score.tracks[1].lower_staff) == (QUARTER, True)


def test_notation_staff_is_merged_into_tab_staff():
    lyric = "<lyric><text>la</text></lyric>"
    notation = build_note("G3", 4, TIE_START + lyric) + build_note("G3", 4, TIE_STOP)
    tab = build_note("G2", 4, "<voice>5</voice><staff>2</staff>" + build_position(6, 3))
    score = registry.loads(build_document(notation + build_backup() + tab, attributes=build_tuning(staff=2)))
    assert list_attacks(score) == [(0, 0, 0, 43)]
    assert assign_syllables(score) == {(0, 0): {0: "la"}}


def test_guitar_pro_processing_instruction_gives_frets():
    extra = "<notations><?GP7 <root><string>2</string><fret>5</fret><letring/></root>?></notations>"
    track = registry.loads(build_document(build_note("E4", extra=extra))).tracks[0]
    assert track.bars[0].voices[0][0].notes == (Note(2, 5, let_ring=True),)
    assert track.tuning == (64, 59, 55, 50, 45, 40)


def test_frets_are_kept_when_other_notes_are_unplayable():
    notes = build_note("E2", 4, build_position(6, 0)) + build_note("G2", 4, "<chord/>" + build_position(6, 3))
    imported = registry.read_data(build_document(notes + build_note("C1", 4), attributes=build_tuning()))
    assert [voice[0].notes for voice in imported.score.tracks[0].bars[0].voices] == [(Note(6, 0),), (Note(6, 3),)]
    assert imported.unfretted_track_indices == ()
    assert imported.remarks == ("no free string can play some notes (notes left out: 1)",)


def test_tuning_at_written_pitch_is_lowered():
    document = build_document(build_note("E1", extra=build_position(4, 0)), attributes=build_tuning("E2 A2 D3 G3"))
    assert registry.loads(document).tracks[0].tuning == (43, 38, 33, 28)


def test_tab_staff_without_frets_keeps_tuning_for_fingering():
    imported = registry.read_data(build_document(build_note("A3"), attributes=build_tuning("D2 A2 D3", capo=2)))
    track = imported.score.tracks[0]
    assert (track.tuning, track.capo, imported.unfretted_track_indices) == ((50, 45, 38), 2, (0,))


def test_duration_overrides_type_unless_it_is_a_rounded_tuplet():
    ratio = "<time-modification><actual-notes>3</actual-notes><normal-notes>2</normal-notes></time-modification>"
    notes = [build_note("C4", duration, f"<type>eighth</type>{ratio}") for duration in (85, 85, 86)]
    notes.append(build_note("C4", 768, "<type>half</type>"))
    score = registry.loads(build_document("<attributes><divisions>256</divisions></attributes>" + "".join(notes)))
    durations = [beat.duration for beat in score.tracks[0].bars[0].voices[0]]
    assert durations == [*[Duration(8, 0, (3, 2))] * 3, Duration(2, 1)]


def test_metronome_chord_symbol_bend_and_unsupported_marks():
    metronome = "<metronome><beat-unit>quarter</beat-unit><beat-unit-dot/><per-minute>c. 60</per-minute></metronome>"
    harmony = "<harmony><root><root-step>B</root-step><root-alter>-1</root-alter></root><kind>minor</kind></harmony>"
    bends = "<bend><bend-alter>2</bend-alter></bend><bend><bend-alter>-2</bend-alter><release/></bend>"
    note = build_note("C4", extra=f"<notations><technical>{bends}</technical></notations>")
    score = registry.loads(build_document(build_direction(metronome) + build_direction("<wedge/>") + harmony + note))
    beat = score.tracks[0].bars[0].voices[0][0]
    assert (score.tempo.bpm, beat.chord.name, score.unsupported) == (90, "Bbm", ("hairpins",))
    assert [point.cents for point in beat.notes[0].bend.points] == [0, 200, 0, 0]


def test_drums_without_instruments_are_inferred_from_staff_position():
    notes = "".join(
        f"<note><unpitched><display-step>{step}</display-step><display-octave>{octave}</display-octave></unpitched>"
        f"<duration>2</duration><notehead>{head}</notehead></note>"
        for step, octave, head in (("F", 4, "normal"), ("C", 5, "normal"), ("G", 5, "x"))
    )
    assert [attack[-1] for attack in list_attacks(registry.loads(build_document(notes)))] == [36, 38, 42]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY x "y">]>' + build_document(build_note("C4"), title="&x;"), "declares entities"),
        (build_document(build_note("C4"), build_note("C4", "x")), "part 1, bar 2: duration is 'x'"),
        (build_document(build_note("C4", 10**9)), "128 whole notes"),
        (build_document(*[""] * 10_001), "10,000 bars"),
    ],
    ids=["entity", "number", "bar-length", "bar-count"],
)
def test_invalid_document_is_rejected(data, message):
    with pytest.raises(TabError, match=message):
        registry.loads(data)


def test_unpacked_size_is_limited(monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "bytes of XML", 2**20)
    with pytest.raises(TabError, match="1 MB of XML"):
        registry.loads(build_archive(bytes(2**20 + 1)))
