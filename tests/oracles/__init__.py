"""Independent readers of what gtr-ctrl writes."""
