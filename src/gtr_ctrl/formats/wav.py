"""Render a Score as audio: its MIDI export, played by the RustySynth SoundFont synthesizer."""

import io
import os
import wave
from itertools import batched, groupby, pairwise
from pathlib import Path

import midirenderer
import numpy as np
from numpy.typing import NDArray

from gtr_ctrl.errors import GtrCtrlError, TabError
from gtr_ctrl.formats.feature_support import SerializationResult
from gtr_ctrl.formats.midi.events import encode_file
from gtr_ctrl.formats.midi.writer import build_tracks
from gtr_ctrl.score import QUARTER, Score

SOUNDFONT_VARIABLE = "GTR_CTRL_SOUNDFONT"
_DEFAULT_SOUNDFONT = Path(__file__).parents[1] / "studio" / "static" / "vendor" / "sonivox.sf2"
_MAX_MINUTES = 30
_RELEASE_SECONDS = 2.0  # after the last bar, in which notes and reverb decay
_PARTS_PER_PASS = 6  # the synthesizer's 16-bit output would clip with many more
_PEAK_AMPLITUDE = 29_000  # about -1 dBFS


def write_score(score: Score, charset: str | None) -> SerializationResult:
    """Return a 16-bit stereo WAV file, normalized to its peak. `charset` is ignored."""
    soundfont_path = Path(os.environ.get(SOUNDFONT_VARIABLE) or _DEFAULT_SOUNDFONT)
    tracks = build_tracks(score, "utf-8")
    tempos = [(tick, bpm) for tick, bpm in tracks.tempo_curve if tick <= tracks.end]
    minutes = sum((end - start) / QUARTER / bpm for (start, bpm), (end, _) in pairwise((*tempos, (tracks.end, 0))))
    if minutes > _MAX_MINUTES:
        raise TabError(f"it plays for {minutes:,.0f} minutes, above the limit of {_MAX_MINUTES} for audio; write .mid")
    end = tracks.end + round(_RELEASE_SECONDS / 60 * tempos[-1][1] * QUARTER)

    # The synthesizer has one MIDI port, so each port is rendered separately.
    parts = sorted(tracks.parts, key=lambda part: part.port)
    mix: NDArray[np.float32] | None = None
    for _, port_parts in groupby(parts, lambda part: part.port):
        for batch in batched(port_parts, _PARTS_PER_PASS, strict=False):
            midi = encode_file([tracks.conductor, *(part.events for part in batch)], end)
            with wave.open(io.BytesIO(_synthesize_audio(soundfont_path, midi))) as reader:
                parameters = reader.getparams()
                samples = np.frombuffer(reader.readframes(parameters.nframes), np.int16)
            if mix is None:
                mix = np.zeros(len(samples), np.float32)
            mix[: len(samples)] += samples[: len(mix)]
    assert mix is not None  # a valid Score has a track
    mix *= _PEAK_AMPLITUDE / max(float(mix.max()), -float(mix.min()), 1.0)

    output = io.BytesIO()
    with wave.open(output, "wb") as writer:
        writer.setparams(parameters)
        writer.writeframes(mix.astype(np.int16).data)
    return SerializationResult(output.getvalue(), tracks.unplayed_features)


def _synthesize_audio(soundfont_path: Path, midi: bytes) -> bytes:
    try:
        return midirenderer.render_wave_from(soundfont_path.read_bytes(), midi)
    except (OSError, RuntimeError, ValueError) as error:
        raise GtrCtrlError(
            f"cannot load the SoundFont {soundfont_path} ({error}); set {SOUNDFONT_VARIABLE} to a General MIDI .sf2 "
            "file, or install Node.js and reinstall gtr-ctrl, which then includes one"
        ) from error
