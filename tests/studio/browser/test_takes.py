"""Requesting, comparing and keeping takes."""

from playwright.sync_api import expect

from tests.oracles.edits import find_changes_outside
from tests.support.builders import make_band_song


def get_batch(tab):
    tab.wait_until_idle()
    return tab.read_state("song")["batch"]


def list_marker_texts(score):
    return [bar.marker.text for bar in score.bars if bar.marker]


def test_every_batch_stays_in_the_history(laptop):
    page = laptop.page
    laptop.open_url()
    laptop.fill_form("New", Bars=2, Takes=2)
    laptop.get_button("punk").click()
    laptop.wait_for_tasks()
    expect(laptop.get_button("Pause")).to_be_visible()
    laptop.get_button("Pause").click()
    batches = [get_batch(laptop)]
    for undo_count in (0, 0, 2):
        for _ in range(undo_count):
            laptop.get_button("Undo").click()
        laptop.get_button("More takes").click()
        laptop.wait_for_tasks()
        batches.append(get_batch(laptop))
    assert len({batch["id"] for batch in batches}) == 4
    laptop.get_button("History").click()
    expect(page.locator("#batch-list button")).to_have_count(4)
    page.locator("#batch-list button").nth(1).click()
    assert get_batch(laptop) == batches[2]

    # A further action builds on the take on screen.
    laptop.get_button("Take 2").click()
    laptop.make_takes("Continue", Bars=1, Takes=1)
    assert get_batch(laptop)["original"] == batches[2]["takes"][1]["version"]
    assert get_batch(laptop)["takes"][0]["genre"] == "punk"


def test_trying_again_starts_from_the_original(laptop):
    page = laptop.page
    laptop.open_song(make_band_song(1, 4))
    original, original_id = laptop.load_shown_score(), laptop.read_version_id()
    laptop.fill_form("Rewrite", From_bar=2, To_bar=3, Takes=1)
    page.get_by_role("checkbox", name="Bass").check()
    laptop.reload()
    expect(page.get_by_role("checkbox", name="Bass")).to_be_checked()
    for _ in range(2):
        laptop.make_takes("Rewrite")
        assert get_batch(laptop)["original"]["id"] == original_id
    assert get_batch(laptop)["takes"][0]["tracks"] == [2]
    assert find_changes_outside(original, laptop.load_shown_score(), (2, 3), (2,)) == []

    take_id = laptop.read_version_id()
    laptop.get_button("Original").click()
    assert laptop.read_version_id() == original_id
    expect(laptop.get_button("Keep")).to_be_disabled()
    laptop.get_button("Take 1").click()
    laptop.get_button("Keep").click()
    expect(page.locator("#review")).to_be_hidden()
    assert laptop.read_version_id() == take_id

    for _ in range(2):
        laptop.make_takes("Add", Takes=1)
    assert len(laptop.load_shown_score().tracks) == 4
    batch = get_batch(laptop)
    laptop.get_button("Discard").click()
    assert laptop.read_version_id() == take_id
    laptop.get_button("Undo").click()
    assert get_batch(laptop) == batch

    # Undo while a request runs: the new takes wait, and every step remains.
    with laptop.hold_request("takes"):
        laptop.get_button("More takes").click()
        laptop.get_button("Undo").click()
        laptop.wait_until_idle()
    laptop.wait_for_tasks()
    laptop.get_button("Redo").click()
    assert get_batch(laptop) == batch
    laptop.get_button("Show them").click()
    assert get_batch(laptop)["id"] > batch["id"]
    assert get_batch(laptop)["original"]["id"] == take_id


def test_settings_of_new_stay_out_of_a_song(laptop):
    page = laptop.page
    laptop.open_url()
    laptop.fill_form("New", Key="F#m", Chords="F#m D A E", Tempo=200)
    laptop.open_song(make_band_song(3, 4))
    laptop.make_takes("Continue", Bars=1, Takes=1)
    assert get_batch(laptop)["options"].keys() <= {"bars", "takes"}
    assert not any(bar.tempos for bar in laptop.load_shown_score().bars[1:])
    laptop.fill_form("New")
    expect(page.locator("summary output")).to_have_text(["Key F#m · Chords F#m D A E", "Tempo 200", ""])
    laptop.get_button("Reset").click()
    expect(page.locator("summary output")).to_have_text(["", "", ""])

    for form, expected_sections in (
        ("intro:1-verse:1-chorus:1", ["Intro", "Verse", "Chorus"]),
        ("verse:1 x2", ["Verse", "Verse"]),
    ):
        laptop.make_takes("New", Song_form=form, Takes=1)
        assert list_marker_texts(laptop.load_shown_score()) == expected_sections


def test_form_errors_are_plain_and_keys_work_on_buttons(laptop):
    page = laptop.page
    laptop.open_song(make_band_song(4, 18))
    error = page.locator("#request-form").get_by_role("alert")
    laptop.make_takes("New", Tempo="140.5")
    expect(error).to_have_text("Tempo must be a whole number, not 140.5.")
    laptop.make_takes("New", Tempo="", Chords="Em Q")
    expect(error).to_contain_text("Unknown chord 'Q'")
    expect(page.locator("[aria-invalid]")).to_have_attribute("name", "chords")
    laptop.fill_form("Rewrite", From_bar=18)
    expect(page.locator("#score-view .selected").first).to_be_in_viewport()
    laptop.fill_form("Rewrite", From_bar=50, To_bar=60)
    expect(error).to_have_text("There is no bar 50; this song has 18 bars.")
    expect(page.locator("#selection-label")).to_be_hidden()

    laptop.fill_form("Add")
    chips = page.locator("#request-form .instrument-chips button")
    page.locator("#request-form").get_by_role("button", name="Add an instrument").focus()
    for _ in range(3):
        page.keyboard.press("ArrowDown")
    expect(laptop.get_button("Distorted guitar")).to_be_focused()
    expect(chips).to_have_text(["Bass"])
    page.keyboard.press("Space")
    expect(chips).to_have_text(["Bass", "Distorted guitar"])
    expect(laptop.get_button("Play")).to_be_visible()

    laptop.make_takes("New", Key="C", Chords="F# B C#", Bars=1, Takes=1)
    expect(error).to_contain_text("The chords F# B C# are not in C major")


def test_a_job_survives_a_reload_until_it_is_cancelled(laptop):
    laptop.open_url()
    laptop.fill_form("New", Bars=256, Takes=8)
    for name in ("density", "variation"):  # many notes and few repeats, so that the job outlasts a slow reload
        laptop.page.select_option(f"#request-form [name={name}]", "high", force=True)
    laptop.page.click("#submit-button")
    laptop.wait_until(lambda: laptop.server.request_library("/jobs")["jobs"])
    laptop.reload()
    laptop.get_button("Cancel").click()
    expect(laptop.page.locator("#notices")).to_have_text("Cancelled: Writing a song.")
    laptop.wait_until(lambda: not laptop.server.request_library("/jobs")["jobs"])


def test_progress_takes_and_errors_are_in_view_on_a_phone(phone):
    page = phone.page
    phone.open_url()
    phone.make_takes("New", Bars=2, Takes=3, Chords="Q")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    phone.fill_form("New", Chords="")
    with phone.hold_request("takes"):
        phone.get_button("Make music").tap()
        expect(page.locator("progress")).to_be_in_viewport(ratio=1)
        expect(page.locator("#panel")).to_be_hidden()
    for name in ("Take 1", "Take 3", "Keep", "Undo", "Song menu"):
        expect(phone.get_button(name)).to_be_in_viewport(ratio=1)
    assert page.locator("#score-view").bounding_box()["height"] > 400
    assert page.evaluate("document.body.scrollWidth") == 390
