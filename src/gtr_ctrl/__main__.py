"""The entry point of `python -m gtr_ctrl`, which torchrun uses too."""

import sys

from gtr_ctrl.cli import main

if __name__ == "__main__":
    sys.exit(main())
