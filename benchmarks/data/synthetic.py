"""Generate the table of a `synthetic:` data source."""

import zlib

import numpy as np
import pandas as pd

from benchmarks.config.locations import SYNTHETIC_PREFIX
from benchmarks.errors import make_unknown_name_error
from forecasters.synthetic.processes import PROCESSES

SERIES_LENGTH = 6_600
DECIMAL_COUNT = 5  # removes last-bit differences between platforms from the data's hash


def generate_table(process_name: str) -> pd.DataFrame:
    """Return the columns `step`, `y` and any covariates. The seed is a checksum of the name."""
    if process_name not in PROCESSES:
        sources = [SYNTHETIC_PREFIX + name for name in PROCESSES]
        raise make_unknown_name_error("dataset", SYNTHETIC_PREFIX + process_name, sources)
    rng = np.random.RandomState(zlib.crc32(process_name.encode()))
    columns = PROCESSES[process_name].generate(SERIES_LENGTH, rng)
    return pd.DataFrame({"step": np.arange(SERIES_LENGTH)} | columns).round(DECIMAL_COUNT)
