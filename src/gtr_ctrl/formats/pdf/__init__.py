"""Printable tablature with rhythm, drawn as SVG and converted to PDF by Typst."""
