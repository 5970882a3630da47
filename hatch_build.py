"""A build hook that vendors alphaTab, its music font and its soundfont, at the version in package-lock.json."""

import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

VENDOR_DIRECTORY = "src/gtr_ctrl/studio/static/vendor"
# Paths in the npm package, and their names in VENDOR_DIRECTORY.
VENDOR_FILES = {
    "dist/alphaTab.min.js": "alphaTab.min.js",
    "LICENSE": "alphaTab-LICENSE.txt",
    "LICENSE.header": "alphaTab-NOTICE.txt",
    "dist/font/Bravura.woff2": "Bravura.woff2",
    "dist/font/Bravura-OFL.txt": "Bravura-LICENSE.txt",
    "dist/soundfont/sonivox.sf2": "sonivox.sf2",
    "dist/soundfont/LICENSE": "sonivox-LICENSE.txt",
    "dist/soundfont/README.md": "sonivox-README.txt",
}


class AlphaTabBuildHook(BuildHookInterface):
    def initialize(self, version, build_data):
        root = Path(self.root)
        vendor_directory = root / VENDOR_DIRECTORY
        lock_hash = hashlib.sha256((root / "package-lock.json").read_bytes()).hexdigest()
        hash_path = vendor_directory / "lock.sha256"
        if not hash_path.exists() or hash_path.read_text() != lock_hash:
            shutil.rmtree(vendor_directory, ignore_errors=True)
            try:
                fetch_vendor_files(root, vendor_directory)
                hash_path.write_text(lock_hash)
            except (OSError, subprocess.SubprocessError) as error:
                self.app.display_warning(f"gtr-ctrl is built without its studio, since npm could not run: {error}")
                return
        build_data["artifacts"].append(f"/{VENDOR_DIRECTORY}/*")


def fetch_vendor_files(root, vendor_directory):
    """Run `npm ci` in a temporary directory, and copy VENDOR_FILES from it."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        for name in ("package.json", "package-lock.json"):
            shutil.copy(root / name, temporary_directory)
        command = [shutil.which("npm") or "npm", "ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(command, cwd=temporary_directory, check=True, capture_output=True, timeout=300)
        vendor_directory.mkdir(parents=True)
        for source, name in VENDOR_FILES.items():
            shutil.copy(Path(temporary_directory, "node_modules/@coderline/alphatab", source), vendor_directory / name)
