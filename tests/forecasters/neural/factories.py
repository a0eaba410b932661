"""Constructors that the tests of the neural forecasters share."""

from dataclasses import replace

from forecasters.neural.layout import SHARED_FEATURE, InputLayout
from forecasters.neural.spec import NetworkSpec
from forecasters.neural.training.model_factory import ModelFactory
from forecasters.registry import MODELS
from tests.helpers.data import make_backtest_task, make_monthly_frame

NETWORK_NAMES = [name for name, model in MODELS.items() if model.is_network]


def make_network(name, **settings):
    return replace(MODELS[name], settings=settings)


def make_custom_network(builder, **settings):
    return replace(MODELS["linear"], source=builder, settings=settings)


def make_model_factory(name, horizon=5, targets=2, patch_count=6, **overrides):
    builder = MODELS[name].load_object()
    spec = make_spec(horizon, targets, **builder.defaults | {"units": 4} | overrides)
    return ModelFactory(builder, spec, (patch_count, targets + 1), (horizon, targets + 1), {})


def make_spec(horizon, targets, **hyperparameters):
    """Each input has one feature per target, and then one covariate."""
    channels = (*range(targets), SHARED_FEATURE)
    layout = InputLayout(1, step_channels=channels, patch_channels=(), future_channels=channels)
    return NetworkSpec(horizon, targets, layout, **hyperparameters)


def make_monthly_task(length=60, horizon=6, **options):
    return make_backtest_task(make_monthly_frame(length), horizon=horizon, **options)
