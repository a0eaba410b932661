"""The ETS recursion, for many parameter vectors at once.

statsmodels' `ETSModel` spends most of its time outside this loop, and copies every seasonal state
at every step. The kernel is compiled at import, so that forked jobs inherit it, and cached on disk.
"""

from contextlib import suppress

from numba import njit

from forecasters.interface import FloatArray

KERNEL_SIGNATURE = "void(f8[::1], f8[:, ::1], f8[:, ::1], b1, f8[:, ::1])"
FIRST_SEASONAL_STATE = 2  # after the level and the slope


# Scalar operations on preallocated arrays keep the compile time short.
@njit(error_model="numpy")  # type: ignore[untyped-decorator]
def run_batch_filter(
    values: FloatArray,  # (time,)
    smoothing_params: FloatArray,  # (batch, 4): alpha, beta, gamma, phi
    states: FloatArray,  # (batch, state): level, slope, then the seasonal states from step 0 on
    has_multiplicative_season: bool,
    fitted_values: FloatArray,  # (batch, time)
) -> None:
    """Advance `states` through `values`, and write the one-step forecasts to `fitted_values`."""
    period = states.shape[1] - FIRST_SEASONAL_STATE
    for row in range(len(states)):
        alpha, beta = smoothing_params[row, 0], smoothing_params[row, 1]
        gamma, phi = smoothing_params[row, 2], smoothing_params[row, 3]
        level, slope = states[row, 0], states[row, 1]
        for step in range(len(values)):
            column = FIRST_SEASONAL_STATE + step % period
            value, seasonal, trend = values[step], states[row, column], level + phi * slope
            if has_multiplicative_season:
                fitted_values[row, step] = trend * seasonal
                error = value / seasonal - trend
                level = trend + alpha * error
                states[row, column] += gamma / (1 - alpha) * (value / level - seasonal)
            else:
                fitted_values[row, step] = trend + seasonal
                error = value - seasonal - trend
                level = trend + alpha * error
                states[row, column] += gamma * error
            slope = phi * slope + beta * error
        states[row, 0], states[row, 1] = level, slope


with suppress(RuntimeError):  # no writable cache directory: each process compiles the kernel
    run_batch_filter.enable_caching()
run_batch_filter.compile(KERNEL_SIGNATURE)
