"""The time from a click in the studio to the first sound, as a share of the time until the takes are complete.

python -m benchmarks.streaming [--bars 64] [--takes 1] [--runs 10]

It also measures how much processor time `on_bars` adds to `generate`. It needs Chromium.
"""

import argparse
import time
from statistics import median

import gtr_ctrl
from tests.support.studio_audio import tap_audio, wait_until
from tests.support.studio_client import StudioClient
from tests.support.studio_page import LAPTOP, StudioPage, launch_browser

GENRE = "rock"
INSTRUMENTS = "distorted,distorted,bass,drums"
MEASURE_REQUEST = """async (options) => {
    const { requestTakes } = await import("/takes/jobs.js");
    const start = performance.now();
    const result = { waitCount: 0 };
    const countWaits = () => (result.waitCount += player.status.isWaiting);
    player.events.addEventListener("statuschange", countWaits);
    const takes = requestTakes("generate", options).then(() => (result.takesMs = performance.now() - start));
    while (!isAudible()) await new Promise((resolve) => setTimeout(resolve, 2));
    result.soundMs = performance.now() - start;
    await takes;
    player.events.removeEventListener("statuschange", countWaits);
    (await import("/playback/player.js")).stopPlayback();
    return result;
}"""


def print_time_to_sound(options):
    with launch_browser() as browser, StudioClient() as server, browser.new_context(**LAPTOP) as context:
        studio = StudioPage(context, server, [])
        tap_audio(studio)
        studio.open_url()
        wait_until(studio, "window.analyser")
        studio.page.keyboard.press("Shift+A")  # a browser plays sound only after a gesture
        results = []
        for seed in range(options.runs + 1):
            wait_until(studio, "!isAudible(0)")  # a decaying note crosses any higher threshold repeatedly
            request = {"genre": GENRE, "instruments": INSTRUMENTS, "bars": options.bars, "takes": options.takes}
            results.append(studio.page.evaluate(MEASURE_REQUEST, request | {"seed": seed}))
    for label, group in (("first request", results[:1]), (f"{options.runs} later requests", results[1:])):
        shares = [result["soundMs"] / result["takesMs"] for result in group]
        print(
            f"{label}: sound after {median(result['soundMs'] for result in group):.0f} ms, "
            f"takes after {median(result['takesMs'] for result in group):.0f} ms; "
            f"median share {median(shares):.0%}, maximum {max(shares):.0%}; "
            f"{sum(result['waitCount'] > 0 for result in group)} waited for bars"
        )


def print_callback_cost():
    gtr_ctrl.generate(GENRE, INSTRUMENTS, 4)  # loads the model
    for bar_count in (16, 64, 256):
        seconds = []
        for on_bars in (None, lambda _: None):
            start_time = time.process_time()
            for seed in range(3):
                gtr_ctrl.generate(GENRE, INSTRUMENTS, bar_count, seed=seed, on_bars=on_bars)
            seconds.append(time.process_time() - start_time)
        print(f"{bar_count} bars: on_bars adds {seconds[1] / seconds[0] - 1:.0%} processor time")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bars", type=int, default=64)
    parser.add_argument("--takes", type=int, default=1)
    parser.add_argument("--runs", type=int, default=10)
    print_time_to_sound(parser.parse_args())
    print_callback_cost()


if __name__ == "__main__":
    main()
