"""Standard curve shapes for bends and the whammy bar, and classification of arbitrary curves into them."""

from gtr_ctrl.score.notes import Bend, BendPoint

# Shape -> (Guitar Pro's preset number, points). A point is (time in twelfths of the note, multiple of the depth).
CURVE_SHAPES = {
    "bend": (1, ((0, 0), (3, 1), (12, 1))),
    "release": (2, ((0, 0), (2, 1), (4, 1), (6, 0), (12, 0))),
    "rebend": (3, ((0, 0), (2, 1), (4, 1), (6, 0), (8, 0), (10, 1), (12, 1))),
    "prebend": (4, ((0, 1), (12, 1))),
    "prebend_release": (5, ((0, 1), (3, 1), (6, 0), (12, 0))),
    "dip": (6, ((0, 0), (6, -1), (12, 0))),
    "dive": (7, ((0, 0), (9, -1), (12, -1))),
    "return": (8, ((0, -1), (6, 0), (12, 0))),
    "lift": (9, ((0, 0), (6, 1), (12, 0))),
}


def build_bend_curve(shape: str, cents: int) -> Bend:
    """Return the curve `shape` of CURVE_SHAPES with a depth of `cents`."""
    preset, points = CURVE_SHAPES[shape]
    return Bend(tuple(BendPoint(twelfths / 12, factor * cents) for twelfths, factor in points), preset)


def classify_bend(bend: Bend) -> tuple[str, int] | None:
    """Return the nearest shape and its depth in cents, or None if the pitch never rises."""
    cents = [point.cents for point in bend.points]
    peak = max(cents)
    if peak <= 0:
        return None
    starts_bent = 2 * cents[0] > peak
    ends_bent = 2 * cents[-1] > peak
    if starts_bent:
        shape = "prebend" if ends_bent else "prebend_release"
    elif ends_bent:
        is_released_after_peak = 2 * min(cents[cents.index(peak) :]) <= peak
        shape = "rebend" if is_released_after_peak else "bend"
    else:
        shape = "release"
    return shape, peak


def classify_whammy(whammy: Bend) -> tuple[str, int] | None:
    """Return the nearest shape and its absolute depth in cents, or None if the pitch never changes."""
    cents = [point.cents for point in whammy.points]
    depth = max(cents, key=abs)
    if depth == 0:
        return None
    if depth > 0:
        shape = "lift"
    elif 2 * cents[-1] < depth:
        shape = "dive"
    elif 2 * cents[0] < depth:
        shape = "return"
    else:
        shape = "dip"
    return shape, abs(depth)
