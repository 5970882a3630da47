"""The page's files. The build hook fetches the third-party ones with npm, and pip hides its warning if that fails."""

import os

# Not a Path, because every command imports this module and `pathlib` is slow to import.
STATIC_DIRECTORY = os.path.join(os.path.dirname(__file__), "static")
MISSING_ASSETS_MESSAGE = (
    "the studio is not installed, because npm was missing or failed when gtr-ctrl was built; install Node.js, "
    "then run in the gtr-ctrl source directory: pip install --force-reinstall --no-deps --no-cache-dir ."
)


def has_vendor_assets() -> bool:
    return os.path.exists(os.path.join(STATIC_DIRECTORY, "vendor", "lock.sha256"))
