"""The bounds that a split on a monotonic feature puts on the values below it.

As in scikit-learn, such a split bounds both subtrees by the midpoint of its children's
values. For two classes, the value is the probability of the second.
"""

from sklearn_logic._utils.jit import inline

type Bounds = tuple[float, float]


@inline
def clip_value(value: float, bounds: Bounds) -> float:
    """Return the nearest value within ``bounds``."""
    return min(max(value, bounds[0]), bounds[1])


@inline
def narrow_bounds(
    bounds: Bounds, midpoint: float, direction: int, branch: int
) -> Bounds:
    """Return a child's bounds, given its parent's and a direction of -1, 0 or 1."""
    side = direction * (2 * branch - 1)  # Positive if it lies above the midpoint.
    return midpoint if side > 0 else bounds[0], midpoint if side < 0 else bounds[1]
