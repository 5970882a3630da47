"""Plain-text (ASCII) tablature."""
