"""The time from a key press in the studio to the frame that shows the fret, in a song of 200 bars and 7 tracks (Linux).

python -m benchmarks.typing_latency [TAB]

With TAB, it types into that song instead. CPU time depends less than latency does on the machine's load.
"""

import os
import sys
import time
from pathlib import Path
from statistics import median, quantiles

import gtr_ctrl
from gtr_ctrl.score import replace
from tests.support.builders import make_band_song, make_song
from tests.support.score_page import find_point
from tests.support.studio_client import StudioClient
from tests.support.studio_page import LAPTOP, StudioPage, launch_browser

BAR_COUNT = 200
WARMUP_COUNT = 5
TIMED_COUNT = 40
KEY_INTERVAL_SECONDS = 0.2
# The edit is committed and its row is laid out when `data-version` changes. A task that is posted by an animation frame
# runs after that frame is painted.
_RECORD_LATENCIES = """() => {
    window.latencies = { "in the cursor": [], saved: [], "saved and engraved": [] };
    let keyTime;
    addEventListener("keydown", (event) => /^\\d$/.test(event.key) && (keyTime = event.timeStamp), true);
    const recordAfterPaint = (stage, start) => requestAnimationFrame(() =>
        scheduler.postTask(() => latencies[stage].push(performance.now() - start), { priority: "user-blocking" }));
    const cursor = document.querySelector(".editor-cursor");
    new MutationObserver(() => cursor.textContent && recordAfterPaint("in the cursor", keyTime))
        .observe(cursor, { childList: true });
    new MutationObserver(() => {
        latencies.saved.push(performance.getEntriesByType("resource").at(-1).responseEnd - keyTime);
        performance.clearResourceTimings();
        recordAfterPaint("saved and engraved", keyTime);
    }).observe(document.getElementById("score-view"), { attributeFilter: ["data-version"] });
}"""
_WAIT_UNTIL_IDLE = "async () => (await import('./core/song_session.js')).waitUntilIdle()"


def build_song():
    """Five guitars in eighth-note power chords, bass and drums."""
    guitars = [replace(make_band_song(seed, BAR_COUNT).tracks[0], name=f"Guitar {seed}") for seed in range(1, 5)]
    return make_song(*guitars, *make_band_song(5, BAR_COUNT).tracks)


def read_cpu_ms(server, session):
    """Return the CPU time of the server's process and of the page's main thread."""
    user_ticks, system_ticks = Path(f"/proc/{server.process.pid}/stat").read_text().split()[13:15]
    metrics = {metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]}
    return 1000 * (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK"), 1000 * metrics["ThreadTime"]


def type_frets(page, indices):
    """Each fret is a new note, and the arrow key follows it. Playwright sends nothing while a key is handled."""
    for index in indices:
        for key in (str(index % 10), "ArrowRight"):
            page.keyboard.down(key)
            time.sleep(KEY_INTERVAL_SECONDS)
            page.keyboard.up(key)
        page.evaluate(_WAIT_UNTIL_IDLE)


def main():
    song = gtr_ctrl.load(sys.argv[1]) if len(sys.argv) > 1 else build_song()
    with StudioClient() as server, launch_browser() as browser, browser.new_context(**LAPTOP) as context:
        studio = StudioPage(context, server, [])
        page = studio.page
        studio.open_song(song)
        page.wait_for_selector("#mixer > *", state="attached")  # it moves the score down
        page.mouse.click(*find_point(studio, (len(song.bars) + 1) // 2, track=min(4, len(song.tracks)), string=2))
        studio.wait_until_drawn()
        page.evaluate(_RECORD_LATENCIES)
        session = context.new_cdp_session(page)
        session.send("Performance.enable")
        type_frets(page, range(WARMUP_COUNT))
        start_cpu_ms = read_cpu_ms(server, session)
        type_frets(page, range(WARMUP_COUNT, WARMUP_COUNT + TIMED_COUNT))
        server_ms, page_ms = (
            (end - start) / TIMED_COUNT for start, end in zip(start_cpu_ms, read_cpu_ms(server, session), strict=True)
        )
        latencies_by_stage = page.evaluate("latencies")
        assert not studio.errors, studio.errors
    print(f"{len(song.bars)} bars, {len(song.tracks)} tracks")
    for stage, all_times_ms in latencies_by_stage.items():
        times_ms = all_times_ms[WARMUP_COUNT:]
        print(f"{stage}: median {median(times_ms):.0f} ms, 95th percentile {quantiles(times_ms, n=20)[-1]:.0f} ms")
    print(f"CPU time for a fret and an arrow key: server {server_ms:.0f} ms, page {page_ms:.0f} ms")


if __name__ == "__main__":
    main()
