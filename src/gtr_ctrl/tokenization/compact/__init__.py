"""The compact tokenization: a grammar with bar references and auxiliary input features."""
