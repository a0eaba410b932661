"""The results of one model by seed, loaded one at a time to bound memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache

from benchmarks.store.fit_result import FitResult


class LazyResults(Mapping[int, FitResult]):
    """Calls `load_result` at each access. Only the result of a model with one seed is kept."""

    def __init__(self, seeds: Iterable[int], load_result: Callable[[int], FitResult]) -> None:
        self._seeds = list(seeds)
        self._load_result = cache(load_result) if len(self._seeds) == 1 else load_result

    def __getitem__(self, seed: int) -> FitResult:
        if seed not in self._seeds:
            raise KeyError(seed)
        return self._load_result(seed)

    def __iter__(self) -> Iterator[int]:
        return iter(self._seeds)

    def __len__(self) -> int:
        return len(self._seeds)

    def load_as_member(self, seed: int) -> FitResult:
        """Return the result for an ensemble's `seed`. A deterministic model has one for all."""
        return self[seed if seed in self._seeds else min(self._seeds)]
