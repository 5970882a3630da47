"""The functions that `gtr_ctrl` exports. They validate every argument, for the command line and the studio too."""
