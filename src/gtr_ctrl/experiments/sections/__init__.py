"""The sections of the report. Each `build_` function yields blocks, and none if its experiment has no results."""
