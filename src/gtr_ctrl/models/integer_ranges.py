"""The integer ranges of a quantized linear layer, on which a graph and its quantized weights must agree."""

# AVX2 adds two products of a uint8 activation and an int8 weight in 16 bits, which larger weights would saturate.
MAX_WEIGHT_LEVEL = 63


def has_signed_input(layer_name: str) -> bool:
    """The down projections follow a ReLU, so their input needs no sign bit."""
    return not layer_name.endswith(".down")


def get_max_input_level(layer_name: str) -> int:
    """Return the integer that stands for the largest magnitude in a row of the layer's input."""
    return 127 if has_signed_input(layer_name) else 255
