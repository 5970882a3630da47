"""Runs the unit tests of the page's sequencer in Node.js."""

import shutil
import subprocess
from pathlib import Path

import pytest

from gtr_ctrl.studio.assets import has_vendor_assets


@pytest.mark.skipif(not (shutil.which("node") and has_vendor_assets()), reason="it needs Node.js")
def test_the_sequencer_renders_the_expected_samples():
    result = subprocess.run(["node", Path(__file__).with_name("sequencer.mjs")], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
