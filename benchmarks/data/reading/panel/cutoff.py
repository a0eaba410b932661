"""The cutoff: the last time whose rows may determine the frequency, seasons and encodings."""

from collections.abc import Callable

import numpy as np

type Cutoff = np.datetime64 | np.int64 | None  # None: all rows


def find_cutoff(get_first_origin: Callable[[Cutoff], Cutoff]) -> Cutoff:
    """Return a cutoff that is no later than the first origin that results from it.

    Origins are counted in steps, and the steps depend on the cutoff, so this iterates to a fixed
    point, starting from all rows. `get_first_origin` returns `None` if there is no valid origin.
    """
    cutoffs: list[np.datetime64 | np.int64] = []
    cutoff = get_first_origin(None)
    while cutoff is not None:
        if cutoff in cutoffs:
            # In a cycle, the origin that results from the earliest cutoff cannot precede it.
            return min(cutoffs[cutoffs.index(cutoff) :], key=lambda time: time.item())
        cutoffs.append(cutoff)
        cutoff = get_first_origin(cutoff)
    return cutoffs[-1] if cutoffs else None
