"""`gtr-ctrl studio`."""

import argparse
from contextlib import suppress

from gtr_ctrl import defaults
from gtr_ctrl.cli import common
from gtr_ctrl.studio.assets import MISSING_ASSETS_MESSAGE, has_vendor_assets


def add_commands(subparsers: common.Subparsers) -> None:
    is_installed = has_vendor_assets()
    parser = common.add_command(
        subparsers,
        "studio",
        _run_studio,
        help="see, hear and edit takes in the browser" + ("" if is_installed else " (not installed: it needs npm)"),
        description="Open the studio. It runs only on this computer, and needs no network.",
        epilog=None if is_installed else f"note: {MISSING_ASSETS_MESSAGE}",
    )
    parser.add_argument("--port", type=int, default=defaults.PORT, metavar="N", help="(default: %(default)s)")
    parser.add_argument("--no-browser", dest="browser", action="store_false", help="only print the URL")
    parser.add_argument("--library", metavar="DIR", help="where songs are stored (default: your data directory)")
    common.add_model_option(parser)


def _run_studio(args: argparse.Namespace) -> None:
    from gtr_ctrl.studio.server import serve

    with suppress(KeyboardInterrupt):
        serve(args.port, browser=args.browser, model=args.model, library=args.library, on_ready=_print_url)


def _print_url(url: str) -> None:
    print(f"The studio is at {url} (Ctrl-C stops it)", flush=True)
