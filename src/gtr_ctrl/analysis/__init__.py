"""Estimates of musical attributes from a Score: key, chords, density, difficulty and role."""
