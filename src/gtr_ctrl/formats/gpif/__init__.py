"""Guitar Pro 6 (.gpx), 7 and 8 (.gp): two containers around one XML document, score.gpif."""
