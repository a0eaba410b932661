"""Find the cached forecasts whose dependencies are unchanged."""

from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property

from loky import cpu_count

from benchmarks.runner.dependencies.state import StateReader
from benchmarks.store.dependencies import Dependency, DependencyRecord
from benchmarks.store.forecast_cache import ForecastCache
from forecasters.model_spec import ModelSpec


class ForecastLookup:
    """Checks each dependency and each record once, even if many forecasts share it."""

    def __init__(self, store: ForecastCache) -> None:
        self.store = store
        self._read_state = cache(lambda dependency: self._reader.read_state(dependency))
        self._is_current = cache(self._check_record)

    @cached_property
    def _reader(self) -> StateReader:
        return StateReader()

    def find_stored_keys(self, models: Mapping[str, ModelSpec]) -> dict[str, str]:
        """Map each key of `models` that has a valid cache entry to the key of that entry."""
        candidates = [self._list_candidates(model, key) for key, model in models.items()]
        with ThreadPoolExecutor(cpu_count()) as thread_pool:  # checksums release the GIL
            stored_keys = list(thread_pool.map(self._find_intact_key, candidates))
        return {key: found for key, found in zip(models, stored_keys, strict=True) if found}

    def _list_candidates(self, model: ModelSpec, key: str) -> list[str]:
        """Return the keys of the entries that may be reused. A plug-in has one per record."""
        if not model.is_plugin:
            return [key]
        variants = self.store.list_variants(key).items()
        return [variant for variant, record_id in variants if self._is_current(record_id)]

    def _find_intact_key(self, keys: list[str]) -> str | None:
        return next(filter(self.store.is_intact, keys), None)

    def _check_record(self, record_id: str) -> bool:
        record = self.store.load_record(record_id)
        return record is not None and all(
            self._is_unchanged(dependency, record) for dependency in record.states
        )

    def _is_unchanged(self, dependency: Dependency, record: DependencyRecord) -> bool:
        states = {record.states[dependency], self._read_state(dependency)}
        if len(states) > 1 and dependency in record.overwritten_states:
            states = {self.store.load_lineage(dependency, state) or state for state in states}
        return len(states) == 1


class OutputLineages:
    """Groups the successive states of a file that fits both read and write, such as a cache.

    A change within one group (a lineage) was made by a fit, so it does not invalidate a forecast.
    """

    def __init__(self) -> None:
        self.states: dict[Dependency, dict[str, None]] = defaultdict(dict)  # ordered sets

    def add_record(self, record: DependencyRecord) -> None:
        for dependency, state in record.overwritten_states.items():
            self.states[dependency] |= dict.fromkeys([state, record.states[dependency]])

    def save(self, store: ForecastCache) -> None:
        if not self.states:
            return
        reader = StateReader()
        for dependency, recorded_states in self.states.items():
            # Buffered output may reach the file only when the job's process ends.
            states = list(recorded_states | {reader.read_state(dependency): None})
            if len(states) > 1:
                lineages = (store.load_lineage(dependency, state) for state in states)
                store.save_lineage(dependency, states, next(filter(None, lineages), states[0]))
