"""Select forecast windows that do not overlap."""

from collections.abc import Sequence


def find_non_overlapping_origins(origins: Sequence[int], horizon: int) -> tuple[int, ...]:
    """Return the indices of origins with disjoint windows, selected greedily from the last."""
    indices = [len(origins) - 1]
    for index in reversed(range(len(origins))):
        if origins[index] + horizon <= origins[indices[-1]]:
            indices.append(index)
    return tuple(reversed(indices))
