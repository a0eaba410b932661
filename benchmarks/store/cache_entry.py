"""The file format of a cached backtest: a CRC-32, a line of JSON, then the forecasts' bytes.

A run loads each entry several times. Unlike `.npz`, this format separates the checksum from the
load, and reads each array directly into its final buffer.
"""

import json
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from benchmarks.store.fit_result import BacktestForecasts
from benchmarks.store.packing import pack_forecasts, unpack_forecasts
from forecasters.interface import FitSummary, FloatArray

ENTRY_SUFFIX = ".forecast"
CHECKSUM_BYTES = 4
CHUNK_BYTES = 2**18
VALUE_DTYPE = np.dtype("<f8")


def encode_entry(backtest: BacktestForecasts) -> bytes:
    resolution = backtest.resolution
    arrays = [values for values in (backtest.mean, backtest.quantiles) if values is not None]
    contents = [_encode_array(values, resolution) for values in arrays]
    header = {
        "seconds": backtest.seconds,
        "summary": asdict(backtest.summary),
        "resolution": resolution,
        "shapes": [values.shape for values in arrays],
        "byte_counts": list(map(len, contents)),
    }
    # A plug-in's summary may hold scalars of any array library.
    header_line = json.dumps(header, default=lambda value: np.asarray(value).tolist()) + "\n"
    body = b"".join([header_line.encode(), *contents])
    return zlib.crc32(body).to_bytes(CHECKSUM_BYTES) + body


def verify_entry(path: Path) -> bool:
    """Return whether the file matches its checksum."""
    with path.open("rb") as file:
        stored_checksum, checksum = file.read(CHECKSUM_BYTES), 0
        while chunk := file.read(CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
        return file.tell() > CHECKSUM_BYTES and stored_checksum == checksum.to_bytes(CHECKSUM_BYTES)


def read_entry(path: Path) -> BacktestForecasts:
    """Read an entry without verifying its checksum."""
    with path.open("rb") as file:
        file.seek(CHECKSUM_BYTES)
        header = json.loads(file.readline())
        mean, *quantiles = (
            _read_array(file, tuple(shape), byte_count, header["resolution"])
            for shape, byte_count in zip(header["shapes"], header["byte_counts"], strict=True)
        )
    summary = _decode_summary(header["summary"])
    return BacktestForecasts(mean, quantiles[0] if quantiles else None, header["seconds"], summary)


def _encode_array(values: FloatArray, resolution: FloatArray | None) -> bytes:
    if resolution is None:
        return values.astype(VALUE_DTYPE, copy=False).tobytes()
    return pack_forecasts(values, resolution)


def _read_array(
    file: BinaryIO, shape: tuple[int, ...], byte_count: int, resolution: list[Any] | None
) -> FloatArray:
    if resolution is None:
        return np.fromfile(file, VALUE_DTYPE, byte_count // VALUE_DTYPE.itemsize).reshape(shape)
    return unpack_forecasts(file.read(byte_count), np.array(resolution), shape)


def _decode_summary(fields: dict[str, Any]) -> FitSummary:
    parameter_count = fields["parameter_count"]
    return FitSummary(
        text=str(fields["text"]),
        curve=tuple(
            (int(step), training_loss, validation_loss)
            for step, training_loss, validation_loss in fields["curve"]
        ),
        form_counts=tuple(map(tuple, fields["form_counts"])),
        parameter_count=None if parameter_count is None else int(parameter_count),
        reached_step_limit=bool(fields["reached_step_limit"]),
    )
