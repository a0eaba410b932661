"""The registry of built-in models, model groups and default ensembles."""

from collections.abc import Iterator
from functools import partial

from forecasters.model_source import ModelSource
from forecasters.model_spec import (
    FULL_PREPROCESSING,
    NETWORK_PREPROCESSING,
    EnsembleSpec,
    ModelSpec,
    PreprocessingConfig,
    make_network_spec,
)
from forecasters.neural.discovery import scan_architectures

GROUPS = ("baselines", "statistical", "trees", "neural")
REFERENCE_MODELS = ("naive", "seasonal-naive")
PIPELINE_CONTROL = "pipeline-only"  # part of every run that has a network
WEIGHTED_ENSEMBLE = "weighted-ensemble"  # its members are the ranked models of a run

# The members of `average`: the ten networks of Dave Cote's article on forecasting with tensors.
DEFAULT_ENSEMBLE_MEMBERS = (
    "bilstm",
    "cnn-bilstm",
    "tcn-bilstm",
    "mdn-bilstm",
    "attention-bilstm",
    "multihead-bilstm",
    "time2vec-bilstm",
    "time2vec-transformer",
    "seq2seq",
    "seq2seq-attention",
)


DEFAULT_ENSEMBLES = {
    "average": EnsembleSpec(
        DEFAULT_ENSEMBLE_MEMBERS,
        min_member_count=2,
        summary="The mean forecast of the tensor article's ten networks.",
    ),
    WEIGHTED_ENSEMBLE: EnsembleSpec(
        (),
        min_member_count=1,
        combine="greedy",
        summary="A weighted mean of the run's models, selected greedily on their earlier errors.",
    ),
}


def _iter_baselines() -> Iterator[ModelSpec]:
    """Yield the baselines. They keep their textbook definitions, so outliers are not masked."""
    make_spec = partial(
        ModelSpec, group="baselines", learns=False, is_baseline=True, relative_cost=0.02
    )
    yield make_spec(
        "naive",
        summary="The random walk: repeats the value at the origin.",
        source=ModelSource.parse("forecasters.baselines:Naive"),
    )
    yield make_spec(
        "seasonal-naive",
        summary="Repeats the last cycle of the shortest season.",
        source=ModelSource.parse("forecasters.baselines:SeasonalNaive"),
        preprocessing=PreprocessingConfig(uses_local_time=True),
    )
    yield make_spec(
        "drift",
        summary="Extends the line from the first value to the last.",
        source=ModelSource.parse("forecasters.baselines:Drift"),
    )
    yield make_spec(
        "moving-average",
        summary="The mean of the latest observations, over whole cycles of the shortest season.",
        source=ModelSource.parse("forecasters.baselines:MovingAverage"),
    )
    yield make_spec(
        "noisy-naive",
        summary="The random walk plus noise: a control that shows RdR's bias towards noise.",
        source=ModelSource.parse("forecasters.baselines:NoisyNaive"),
        stochastic=True,
        ranked=False,
    )


def _make_statistical_spec(
    name: str,
    summary: str,
    source: str,
    has_native_quantiles: bool = False,
    covariates: tuple[str, ...] = (),
) -> ModelSpec:
    model_source = ModelSource.parse(source)
    return ModelSpec(
        name,
        group="statistical",
        summary=summary,
        source=model_source,
        has_native_quantiles=has_native_quantiles,
        covariates=covariates,
        preprocessing=FULL_PREPROCESSING,
        per_series=True,
        relative_cost=2.0,
        preload_modules=(model_source.location,),
        source_packages=("statistical",),
    )


def _iter_statistical_models() -> Iterator[ModelSpec]:
    yield _make_statistical_spec(
        "sarima",
        summary="Seasonal ARIMA with automatic order selection; Fourier terms for long seasons.",
        source="forecasters.statistical.sarima:Sarima",
        has_native_quantiles=True,
        covariates=("future",),
    )
    yield _make_statistical_spec(
        "ets",
        summary="Exponential smoothing with automatic model selection.",
        source="forecasters.statistical.ets:Ets",
        has_native_quantiles=True,
    )
    yield _make_statistical_spec(
        "theta",
        summary="The Theta method on the seasonally adjusted series.",
        source="forecasters.statistical.theta:Theta",
    )
    yield _make_statistical_spec(
        "mstl",
        summary="Multiple seasonal decomposition by loess; forecasts the adjusted series.",
        source="forecasters.statistical.mstl:Mstl",
    )
    yield ModelSpec(
        "croston",
        group="statistical",
        summary="Croston's method for intermittent demand, with the Syntetos-Boylan correction.",
        source=ModelSource.parse("forecasters.statistical.croston:Croston"),
        preprocessing=FULL_PREPROCESSING,
        learns=False,
        is_baseline=True,
        relative_cost=0.02,
        source_packages=("statistical",),
    )


def _iter_tree_models() -> Iterator[ModelSpec]:
    source = ModelSource.parse("forecasters.trees.forecaster:LightGbm")
    yield ModelSpec(
        "lightgbm",
        group="trees",
        summary="Global gradient-boosted trees on lags, rolling means, calendar and covariates.",
        source=source,
        preprocessing=NETWORK_PREPROCESSING,
        covariates=("past", "future"),
        is_global=True,
        preload_modules=(source.location, "forecasters.trees.library"),
        source_packages=("trees",),
    )


def _iter_networks() -> Iterator[ModelSpec]:
    for name, summary, source in scan_architectures():
        yield make_network_spec(
            name, group="neural", summary=summary, source=source, has_native_quantiles=True
        )
    yield ModelSpec(
        PIPELINE_CONTROL,
        group="neural",
        summary="The networks' pipeline with an output of zero: a control for what training adds.",
        source=ModelSource.parse("forecasters.neural.pipeline_only:PipelineOnly"),
        preprocessing=NETWORK_PREPROCESSING,
        uses_pipeline=True,
        ranked=False,
        covariates=("future",),
        is_global=True,  # so that a panel is aligned as for a network
        relative_cost=0.2,
        source_packages=("neural",),
    )


MODELS = {
    model.name: model
    for model in (
        *_iter_baselines(),
        *_iter_statistical_models(),
        *_iter_tree_models(),
        *_iter_networks(),
    )
}

# Part of every run that has a task with `synthetic:` data, and unknown to any other run.
ORACLE = ModelSpec(
    "oracle",
    group="baselines",
    summary="Knows the equations that generate the data: a control for the best attainable score.",
    source=ModelSource.parse("forecasters.synthetic.oracle:Oracle"),
    learns=False,
    ranked=False,
    has_native_quantiles=True,
    covariates=("past", "future"),
    source_packages=("synthetic",),
)

# These require an extra, and run only if they are requested by name.
OPTIONAL_MODELS = {
    "chronos": ModelSpec(
        "chronos",
        group="extra",
        summary="Amazon's pretrained Chronos, without training on the task.",
        source=ModelSource.parse("forecasters.adapters.chronos:Chronos"),
        preprocessing=FULL_PREPROCESSING,
        relative_cost=2.0,
        extra="chronos",
        learns=False,
        per_series=True,
        has_native_quantiles=True,
        covariates=("past", "future"),
        pretrained=True,
    )
}
