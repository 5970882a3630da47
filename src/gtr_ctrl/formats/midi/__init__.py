"""Standard MIDI File output, with playing techniques rendered as timing, velocity and pitch bend."""
