"""MusicXML, with tablature."""
