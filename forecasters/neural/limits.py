"""The largest input that a network accepts."""

from forecasters.interface import History, UnsuitableError

MAX_TARGET_COUNT = 250  # the weights of a head grow with its square
MAX_COVARIATE_COUNT = 250  # each adds two inputs per step of the look-back


def validate_input_size(history: History) -> None:
    """Raise `UnsuitableError` if `history` has too many targets or covariates."""
    target_count = len(history.targets)
    if target_count > MAX_TARGET_COUNT:
        raise UnsuitableError(
            f"{target_count:,} targets exceed a network's limit of {MAX_TARGET_COUNT}; "
            "pass them as the series of a panel, with --id"
        )
    covariate_count = history.past.shape[2] + history.known.shape[2] + len(history.static)
    if covariate_count > MAX_COVARIATE_COUNT:
        raise UnsuitableError(
            f"{covariate_count:,} covariates exceed a network's limit of {MAX_COVARIATE_COUNT}"
        )
