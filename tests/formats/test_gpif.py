"""Guitar Pro 6 to 8 features, on documents that each test builds by editing the XML of a small song."""

import pytest
from lxml import etree

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import registry
from gtr_ctrl.formats.gpif import containers
from gtr_ctrl.score import (
    QUARTER,
    Bar,
    ChordDiagram,
    Fade,
    Fermata,
    MixChange,
    Note,
    PartialCapo,
    Strum,
    TempoChange,
    TrackBar,
    replace,
)
from tests.support.builders import list_onsets, make_bar, make_beat, make_quarter_notes, make_song, make_track

OTHER_FORMATS = [name for name in registry.FORMATS if name != "gp"]
STRIP_AUTOMATIONS = "Tracks/Track/RSE/ChannelStrip/Automations"
CHORD = ChordDiagram("Am", 1, (0, 1, 2, 2, 0, -1), fingers=(-1, 1, 3, 2, -1, -1), show_fingers=True)


def build_song(bar_count=4):
    return make_song(make_track(*[make_quarter_notes(0, 1, 2, 3)] * bar_count))


def write_gpif(score):
    return etree.fromstring(containers.unpack_container(registry.dumps(score, "gp").data)[containers.SCORE])


def read_gpif(root):
    return registry.loads(containers.pack_container({containers.SCORE: etree.tostring(root)}))


def read_with_xml(path, xml, score=None):
    """Read `score` after appending the elements in `xml` to the first element at `path`."""
    root = write_gpif(score or build_song())
    root.find(path).extend(etree.fromstring(f"<a>{xml}</a>"))
    return read_gpif(root)


def round_trip(score, format_name="gp"):
    return registry.loads(registry.dumps(score, format_name).data)


def format_automations(*points, kind="DSPParam_12"):
    """Each point is (bar index, position, value, linear)."""
    template = "<Type>{}</Type><Bar>{}</Bar><Position>{}</Position><Value>{}</Value><Linear>{}</Linear>"
    automations = "".join(f"<Automation>{template.format(kind, *point)}</Automation>" for point in points)
    return f"<Automations>{automations}</Automations>"


def read_with_automations(*points, kind="DSPParam_12", score=None):
    return read_with_xml("Tracks/Track/RSE/ChannelStrip", format_automations(*points, kind=kind), score)


def list_points(score):
    return [
        (
            *(float(point.findtext(tag)) for tag in ("Bar", "Position", "Value")),
            point.findtext("Linear").title() == "True",
        )
        for point in write_gpif(score).iterfind(f"{STRIP_AUTOMATIONS}/*")
    ]


def list_fades(score, track_index=0):
    return [
        (bar_index, tick / QUARTER, fade)
        for bar_index, track_bar in enumerate(score.tracks[track_index].bars)
        for tick, beat in track_bar.timed_beats()
        for fade in (beat.mix.fades if beat.mix else ())
    ]


def build_fading_bar(*fades):
    """Return a bar of two half notes, with `fades` on the second."""
    return make_bar(make_beat(2, (6, 0)), make_beat(2, (6, 0), mix=MixChange(fades=fades)))


@pytest.mark.parametrize("convert_case", [str.lower, str.upper])
def test_enum_values_are_read_in_any_case(convert_case):
    note = Note(3, 5, ghost=True, vibrato="wide", left_finger=1, right_finger=2)
    beats = make_bar(
        make_beat(8, (3, 4), grace="on", pick="up"),
        make_beat(
            2, note, strum=Strum("up"), pick="down", fade_in=True, octave=1, mix=MixChange(wah=100, show_wah=True)
        ),
        make_beat(2, Note(3, 5, tie=True), whammy_vibrato="slight"),
    )
    master_bar = Bar(
        swing="eighth", repeat_open=True, repeat_plays=2, directions=("Fine",), fermatas=(Fermata(0, "long"),)
    )
    root = write_gpif(make_song(make_track(beats), bars=[master_bar]))
    expected = read_gpif(root)
    for element in root.xpath("(MasterBars | Bars | Beats | Notes | Rhythms)//*[not(self::Step or self::Accidental)]"):
        element.text = element.text and convert_case(element.text)
        for name in {"start", "end", "destination"}.intersection(element.attrib):
            element.set(name, convert_case(element.get(name)))
    actual = read_gpif(root)
    assert (actual.bars, actual.tracks[0].bars) == (expected.bars, expected.tracks[0].bars)
    assert note in {note for beat in actual.tracks[0].distinct_beats for note in beat.notes}


def test_flag_property_without_enable_is_off():
    score = read_with_xml("Notes/Note/Properties", '<Property name="PalmMuted"><Disable/></Property>')
    assert not score.tracks[0].bars[0].voices[0][0].notes[0].palm_mute


def test_partial_capo_raises_its_strings_in_every_readable_format():
    root = write_gpif(make_song(make_track(make_bar(*(make_beat(4, (string, 0)) for string in (6, 5, 4, 1))))))
    root.find("Tracks/Track/Staves/Staff/Properties").extend(
        etree.fromstring(
            '<a><Property name="PartialCapoFret"><Fret>2</Fret></Property>'
            '<Property name="PartialCapoStringFlags"><Bitset>011100</Bitset></Property></a>'
        )
    )
    score = read_gpif(root)
    assert score.tracks[0].partial_capo == PartialCapo(2, (3, 4, 5))
    for result in (score, *(round_trip(score, name) for name in ("gp", "gp5", "dadagp"))):
        assert [onset[3] for onset in list_onsets(result)] == [40, 47, 52, 64]
    without_capo = replace(score, tracks=(replace(score.tracks[0], partial_capo=None),))
    assert round_trip(without_capo).tracks[0].partial_capo is None


FERMATA_XML = "<Fermatas><Fermata><Type>Long</Type><Offset>3/2</Offset><Length>1</Length></Fermata></Fermatas>"


def test_fermatas_are_read_and_written():
    score = read_with_xml("MasterBars/MasterBar", FERMATA_XML)
    assert score.bars[0] == round_trip(score).bars[0] == Bar(fermatas=(Fermata(3 * QUARTER // 2, "long", 1.0),))
    musicxml = registry.dumps(score, "musicxml")
    assert etree.fromstring(musicxml.data).xpath("//measure[1]/note[2]//fermata/text()") == ["square"]
    assert "fermatas" not in musicxml.left_out


def test_fermata_with_zero_denominator_is_rejected():
    with pytest.raises(TabError, match="fermata"):
        read_with_xml("MasterBars/MasterBar", FERMATA_XML.replace("3/2", "3/0"))


def test_fermata_xml_of_an_older_corpus_is_written_or_reported():
    score = replace(build_song(1), bars=(Bar(kept=(FERMATA_XML,)),))
    assert round_trip(score).bars[0].fermatas == (Fermata(3 * QUARTER // 2, "long", 1.0),)
    assert all("fermatas" in registry.dumps(score, name).left_out for name in ("gp5", "musicxml", "tab"))


POINTS = [(0, 0, 0.8125, False), (1, 0.3, 0.43, False), (2, 0, 0.43, True), (3, 0.5, 0, False)]


@pytest.mark.parametrize(("kind", "control"), [("DSPParam_12", "volume"), ("DSPParam_11", "balance")])
def test_automations_become_fades(kind, control):
    score = read_with_automations(*POINTS[1:], kind=kind)
    expected = [(1, 2, Fade(control, 7)), (2, 0, Fade(control, 0, 6))]
    assert list_fades(score) == list_fades(round_trip(score, "gp5")) == expected


def test_automations_are_written_to_midi():
    data = registry.dumps(read_with_automations(*POINTS), "midi").data
    assert bytes([0xB0, 7, 56]) in data
    assert bytes([0xB0, 7, 0]) in data


def test_single_initial_automation_does_not_override_mixer_volume():
    score = read_with_automations((0, 0, 0.2, False))
    assert (list_fades(score), score.tracks[0].mixer.volume) == ([], 104)


def test_automations_are_unchanged_after_repeated_round_trips():
    score = read_with_automations(*POINTS)
    assert list_points(score) == list_points(round_trip(round_trip(score))) == POINTS


def test_automations_follow_edited_bars():
    score = read_with_automations(*POINTS)
    bars = score.tracks[0].bars

    def replace_bars(*track_bars):
        return replace(score, tracks=(replace(score.tracks[0], bars=track_bars),))

    assert list_points(replace_bars(*[bars[0]] * 4)) == POINTS[:1]
    assert list_points(replace_bars(*bars[:2], bars[0], bars[0])) == POINTS[:2]
    assert list_points(replace_bars(*[bars[0]] * 3, bars[1])) == [POINTS[0], (3, 0.5, 7 / 16, False)]


def test_automations_of_an_older_corpus_are_written_or_reported():
    score = round_trip(build_song())
    element = etree.fromstring(score.tracks[0].kept[0])
    element.find("RSE/ChannelStrip").append(etree.fromstring(format_automations(*POINTS)))
    score = replace(score, tracks=(replace(score.tracks[0], kept=(etree.tostring(element, encoding="unicode"),)),))
    assert list_points(score) == POINTS
    assert "channel strip and effect automation" in registry.dumps(score, "gp5").left_out


def test_gp5_reports_two_changes_on_one_beat():
    score = read_with_automations((1, 0, 0.5, True), (2, 0, 0, False))
    assert list_fades(score) == [(1, 0, Fade("volume", 8)), (1, 0, Fade("volume", 0, 4))]
    assert "all but the last change of a mixer control on one beat" in registry.dumps(score, "gp5").left_out


def test_ramp_within_one_note_starts_on_that_note():
    whole_notes = make_song(make_track(*[make_bar(make_beat(1, (6, 0)))] * 2))
    score = read_with_automations((1, 0.25, 0.8125, True), (1, 1, 0, False), score=whole_notes)
    assert list_fades(score) == [(1, 0, Fade("volume", 0, 4))]


def test_fade_in_simile_bar_keeps_the_simile_mark():
    track_bar = make_quarter_notes(0, 1, 2, 3)
    score = read_with_automations(
        (1, 0, 0.25, False), score=make_song(make_track(track_bar, TrackBar(track_bar.voices, simile="one")))
    )
    assert round_trip(score).tracks[0].bars == score.tracks[0].bars
    assert list_fades(score) == [(1, 0, Fade("volume", 4))]


def test_gp5_fades_are_written_to_gp():
    track_bar = make_quarter_notes(0, 1, 2, 3)
    fades = Fade("volume", 4, 4, all_tracks=True), Fade("balance", 0)
    score = round_trip(
        make_song(make_track(build_fading_bar(*fades), track_bar), make_track(track_bar, track_bar)), "gp5"
    )
    assert not registry.dumps(score, "gp").left_out
    assert list_fades(round_trip(score)) == [(0, 2, fades[1]), (0, 2, Fade("volume", 4, 4))]
    assert list_fades(round_trip(score), 1) == [(0, 2, Fade("volume", 4, 4))]


def test_interrupted_ramps_end_at_the_level_that_they_reach():
    score = make_song(make_track(build_fading_bar(Fade("volume", 5, 8)), build_fading_bar(Fade("volume", 1, 4))))
    assert list_points(score) == [
        (0, 0, 13 / 16, False),
        (0, 0.5, 13 / 16, True),
        (1, 0.5, 9 / 16, True),
        (1, 1, 5 / 16, False),
    ]


def test_fade_on_first_beat_sets_mixer_volume():
    score = make_song(make_track(make_bar(make_beat(1, (6, 0), mix=MixChange(fades=(Fade("volume", 4),))))))
    assert round_trip(score).tracks[0].mixer.volume == 32


def test_dotted_tempo_keeps_its_unit():
    root = write_gpif(build_song())
    root.find("MasterTrack/Automations/Automation/Value").text = "60 3"
    score = read_gpif(root)
    assert score.tempo.bpm == 90
    assert write_gpif(score).findtext("MasterTrack/Automations/Automation/Value") == "60 3"
    metronome = etree.fromstring(registry.dumps(score, "musicxml").data).find(".//metronome")
    assert [child.text for child in metronome] == ["quarter", None, "60"]
    assert "tempo units" in registry.dumps(score, "gp5").left_out


def test_linear_tempo_is_kept_in_gp():
    tempo = TempoChange(120.0, linear=True)
    score = replace(build_song(2), tempo=tempo, bars=(Bar(), Bar(tempos=(TempoChange(60.0),))))
    assert round_trip(score).tempo == tempo
    assert "gradual tempo changes" in registry.dumps(score, "gp5").left_out
    without_ramp = replace(score, tempo=replace(tempo, linear=False))
    assert registry.dumps(score, "midi").data != registry.dumps(without_ramp, "midi").data


def test_unused_chord_diagrams_are_kept_or_reported():
    root = write_gpif(make_song(make_track(make_bar(make_beat(1, (6, 0), chord=CHORD)))))
    root.find("Beats/Beat").remove(root.find("Beats/Beat/Chord"))
    root.find(".//Position[@finger='Ring']").set("finger", "Rank")  # as alphaTab writes it
    score = round_trip(round_trip(read_gpif(root)))
    assert [replace(chord, kept=()) for chord in score.tracks[0].chord_library] == [CHORD]
    assert all("unused chord diagrams" in registry.dumps(score, name).left_out for name in OTHER_FORMATS)


def test_nested_tuplets_multiply():
    score = read_with_xml("Rhythms/Rhythm", '<PrimaryTuplet num="3" den="2"/><SecondaryTuplet num="3" den="2"/>')
    assert score.tracks[0].bars[0].voices[0][0].ticks == QUARTER * 4 // 9
    assert "the brackets of nested tuplets" in registry.dumps(score, "gp").left_out


def test_enharmonic_spelling_is_kept_until_the_pitch_changes():
    root = write_gpif(make_song(make_track(make_quarter_notes(1))))
    for pitch in root.iterfind(".//Pitch"):
        pitch.find("Step").text, pitch.find("Accidental").text = "E", "#"
    score = read_gpif(root)
    assert write_gpif(score).xpath("//Pitch/Step/text()") == ["E", "E"]
    assert write_gpif(replace(score, tracks=(replace(score.tracks[0], capo=2),))).xpath("//Step/text()") == ["G", "G"]


@pytest.mark.parametrize(
    ("path", "xml", "feature"),
    [
        ("Beats/Beat", "<FutureMark>1</FutureMark>", "other Guitar Pro 6 to 8 marks"),
        ("Beats/Beat", "<Tremolo>1/16</Tremolo>", "other Guitar Pro 6 to 8 marks"),
        ("Beats/Beat", "<Timer>2000</Timer>", "timers"),
        (
            "Beats/Beat",
            "<TransposedPitchStemOrientation>Upward</TransposedPitchStemOrientation>"
            "<TransposedPitchStemOrientationUserDefined/>",
            "manual beams and stems",
        ),
        ("Notes/Note", "<LeftFingering>Open</LeftFingering>", "open-string fingering"),
        ("Notes/Note/Properties", '<Property name="ShowStringNumber"><Enable/></Property>', "string numbers"),
        ("Bars/Bar", "<Ottavia>8va</Ottavia>", "octave clefs"),
        ("Tracks/Track/Automations", "<Automation><Type>SustainPedal</Type></Automation>", "sustain pedal"),
        ("Tracks/Track", "<LetRingThroughout/>", "let ring throughout"),
        (
            "Tracks/Track/RSE/ChannelStrip",
            format_automations((1, 0, 0.1, False), kind="DSPParam_03"),
            "channel strip and effect automation",
        ),
        (
            "MasterTrack",
            f"<RSE><Master><Effect>{format_automations((1, 0, 0, False), kind='DSPParam_00')}</Effect></Master></RSE>",
            "master volume, pan and effect changes",
        ),
    ],
)
def test_xml_without_a_field_is_kept_in_gp_and_reported_elsewhere(path, xml, feature):
    score = read_with_xml(path, xml)
    written = write_gpif(score)
    etree.indent(written, space="")
    assert xml in etree.tostring(written, encoding="unicode").replace("\n", "")
    assert not registry.dumps(score, "gp").left_out
    for name in OTHER_FORMATS:
        assert feature in registry.dumps(score, name).left_out - registry.dumps(round_trip(build_song()), name).left_out


def test_guitar_pro_6_settings_are_reported_by_every_format():
    root = write_gpif(build_song())
    element = root.find("Tracks/Track")
    element.append(element.find("Staves/Staff/Properties"))  # Guitar Pro 6 has no <Staves>
    element.remove(element.find("Staves"))
    score = read_gpif(root)
    assert all("Guitar Pro 6 sounds and layout" in registry.dumps(score, name).left_out for name in registry.FORMATS)
