"""Import LightGBM, or raise an ImportError that names the missing system library."""

try:
    import lightgbm
except OSError as error:
    raise ImportError(
        f"LightGBM cannot load its native library ({error}). Install the OpenMP runtime: "
        "`apt-get install libgomp1`, or `brew install libomp`."
    ) from error

__all__ = ["lightgbm"]
