"""The processes of suite `synthetic`, by name."""

from forecasters.synthetic.autoregressions import LinearAutoregression, ThresholdAutoregression
from forecasters.synthetic.base import Process
from forecasters.synthetic.chaotic_maps import HenonMap, MackeyGlass
from forecasters.synthetic.regressions import CovariateProduct, Recall

PROCESSES: dict[str, Process] = {
    "mackey-glass": MackeyGlass(noise_std=0.015, interval=6),
    "henon": HenonMap(noise_std=0.04),
    "threshold-ar": ThresholdAutoregression(coefficient=0.8, intercept=6, delay=3),
    "covariate-product": CovariateProduct(noise_std=0.1),
    "recall": Recall(lag=40, noise_std=0.1),
    "ar1": LinearAutoregression(coefficient=0.8),
    "random-walk": LinearAutoregression(coefficient=1),
}
