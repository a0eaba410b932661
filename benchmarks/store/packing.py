"""Round and compress the forecasts of a dense task, for the cache."""

from compression import zstd

import numpy as np

from forecasters.interface import FloatArray, IntArray

MAX_MULTIPLE = 2**53  # of the resolution; a float holds every integer below it
COMPRESSION_LEVEL = 1


def pack_forecasts(values: FloatArray, resolution: FloatArray) -> bytes:
    """Return point forecasts or quantiles, rounded to the (series, 1, target) `resolution`.

    If any resolution is 0, or negligible beside the largest value, all values stay exact.
    """
    is_rounded = np.abs(values).max() < MAX_MULTIPLE * resolution.min()
    if is_rounded:
        integers = np.rint(values / _align(resolution, values.ndim)).astype(np.int64)
    else:
        integers = values.astype(np.float64).view(np.int64)
    if values.ndim == 4:  # consecutive origins give similar forecasts of the same time
        integers[1:, :, :-1] -= integers[:-1, :, 1:]
    return bytes([int(is_rounded)]) + _compress_integers(integers.ravel())


def unpack_forecasts(content: bytes, resolution: FloatArray, shape: tuple[int, ...]) -> FloatArray:
    """Return the array of `shape` that `pack_forecasts` stored."""
    is_rounded = content[0]
    integers = _decompress_integers(content[1:], int(np.prod(shape))).reshape(shape)
    if len(shape) == 4:
        for index in range(1, len(integers)):
            integers[index, :, :-1] += integers[index - 1, :, 1:]
    return integers * _align(resolution, len(shape)) if is_rounded else integers.view(np.float64)


def _align(resolution: FloatArray, dimension_count: int) -> FloatArray:
    return resolution if dimension_count == 4 else resolution[..., None]


def _compress_integers(integers: IntArray) -> bytes:
    """Apply zigzag encoding and a byte shuffle, so that small magnitudes give runs of zeros."""
    codes = ((integers << 1) ^ (integers >> 63)).view(np.uint64)
    codes = codes.astype(f"<u{np.min_scalar_type(codes.max()).itemsize}")
    return zstd.compress(codes[:, None].view(np.uint8).T.tobytes(), COMPRESSION_LEVEL)


def _decompress_integers(content: bytes, count: int) -> IntArray:
    planes = np.frombuffer(zstd.decompress(content), np.uint8).reshape(-1, count)
    codes = np.stack(list(planes), axis=1).view(f"<u{len(planes)}").ravel()
    integers = ((codes >> 1) ^ -(codes & 1)).view(f"i{len(planes)}")
    return np.asarray(integers, np.int64)
