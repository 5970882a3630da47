"""Guitar Pro 3, 4 and 5. No other package imports PyGuitarPro."""
