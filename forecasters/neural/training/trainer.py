"""Train one seed: to a plateau of the validation loss, then on all windows with a decaying rate."""

import math
from dataclasses import dataclass

import numpy as np

from forecasters.interface import FitSummary, FloatArray
from forecasters.neural.preprocessing.windows import Batch
from forecasters.neural.schedule import Pool
from forecasters.neural.settings import NetworkSettings
from forecasters.neural.training.compiled_model import STEPS_PER_EXECUTION, CompiledModel
from forecasters.neural.training.plan import TrainingPlan
from forecasters.neural.training.plateau import PlateauRule

DEFAULT_STEP_LIMIT = 8_000
MIN_FIXED_STEPS, MAX_FIXED_STEPS = 300, 4_000  # the default without early stopping
FIXED_STEPS_PER_SQRT_WINDOW_COUNT = 8
MIN_LEARNING_RATE, MAX_LEARNING_RATE = 0.001, 0.005
MAX_RATE_WINDOW_COUNT = 2_000  # with fewer windows, the default learning rate is lower
CHECK_INTERVAL_FRACTION = 0.25  # of the steps so far
FINE_TUNE_FRACTION = 0.25  # of the steps up to the checkpoint
JITTER_DECAY_STEPS = 1_000


@dataclass(frozen=True)
class TrainingResult:
    summary: FitSummary
    validation_outputs: FloatArray | None = None  # from before the weights were fitted to them


class Trainer:
    """Trains `model` in place. `seed` determines its weights, and the sampling of windows."""

    def __init__(
        self, model: CompiledModel, plan: TrainingPlan, settings: NetworkSettings, seed: int
    ) -> None:
        self.model, self.plan, self.settings = model, plan, settings
        self.generator = np.random.default_rng(seed)
        self.parameter_count = int(model.weights.shape[0])
        self.step = 0
        default_rate = _compute_default_learning_rate(len(plan.all_windows))
        self.learning_rate = (
            default_rate if settings.learning_rate is None else settings.learning_rate
        )
        model.reset_state(seed, self.learning_rate, settings.dropout)

    def run(self) -> TrainingResult:
        if self.plan.validation is None or self.settings.steps == 0:
            return self._train_fixed_steps()
        return self._train_to_plateau(self.plan.validation)

    def _train_fixed_steps(self) -> TrainingResult:
        step_count = self.settings.steps
        if step_count is None:
            steps = FIXED_STEPS_PER_SQRT_WINDOW_COUNT * math.sqrt(len(self.plan.all_windows))
            step_count = int(np.clip(round(steps, -2), MIN_FIXED_STEPS, MAX_FIXED_STEPS))
        curve = []
        while self.step < step_count:
            loss = self._train_to_next_check(step_count)
            curve.append((self.step, loss, math.nan))
        text = f"{step_count} steps"
        return TrainingResult(FitSummary(text, tuple(curve), parameter_count=self.parameter_count))

    def _train_to_plateau(self, validation: Batch) -> TrainingResult:
        step_limit = self.settings.steps or DEFAULT_STEP_LIMIT
        rule = PlateauRule(self.settings.plateau_length, len(self.plan.all_windows))
        curve = []
        checkpoint_step, checkpoint, checkpoint_outputs = 0, self.model.get_state(), None
        while self.step < min(rule.stop_step, step_limit):
            executions_to_stop = math.ceil(rule.stop_step / STEPS_PER_EXECUTION)
            max_step = min(executions_to_stop * STEPS_PER_EXECUTION, step_limit)
            training_loss = self._train_to_next_check(max_step)
            outputs, loss = self.model.predict_with_loss(
                validation, self.plan.training.sequence_length
            )
            curve.append((self.step, training_loss, loss))
            rule.record_loss(self.step, loss)
            if rule.is_near_minimum(loss):
                checkpoint_step, checkpoint = self.step, self.model.get_state()
                checkpoint_outputs = outputs

        last_step, self.step = self.step, checkpoint_step
        self.model.set_state(checkpoint)
        self._fine_tune(math.ceil(FINE_TUNE_FRACTION * checkpoint_step / STEPS_PER_EXECUTION))
        fine_tune_steps = self.step - checkpoint_step
        summary = FitSummary(
            f"step {checkpoint_step} of {last_step}, then {fine_tune_steps} steps on all windows",
            tuple(curve),
            parameter_count=self.parameter_count,
            reached_step_limit=last_step < rule.stop_step,
        )
        return TrainingResult(summary, checkpoint_outputs)

    def _fine_tune(self, execution_count: int) -> None:
        """Train on all windows, while the learning rate decays linearly to 0."""
        for index in range(execution_count):
            decay = 1 - (index + 0.5) / execution_count
            self.model.optimizer.learning_rate = self.learning_rate * decay
            self._run_execution(self.plan.all_windows, STEPS_PER_EXECUTION)

    def _train_to_next_check(self, max_step: int) -> float:
        """Train for an interval that grows with the steps so far, and return the mean loss."""
        min_execution_count = 1 if self.step < 2 * STEPS_PER_EXECUTION else 2
        execution_count = int(CHECK_INTERVAL_FRACTION * self.step / STEPS_PER_EXECUTION)
        interval = max(execution_count, min_execution_count) * STEPS_PER_EXECUTION
        stop_step, losses = min(self.step + interval, max_step), []
        while self.step < stop_step:
            step_count = min(STEPS_PER_EXECUTION, stop_step - self.step)
            losses.append(self._run_execution(self.plan.training, step_count))
        return float(np.mean(losses))

    def _run_execution(self, pool: Pool, step_count: int) -> float:
        """Run `step_count` optimizer steps on windows from `pool`, and return the mean loss."""
        sequence_count = STEPS_PER_EXECUTION * self.model.batch_size // pool.sequence_length
        batches = pool.draw(sequence_count, self.generator)
        self._jitter_amplitude(batches, pool.sequence_length)
        loss = self.model.train_on_batches(batches, step_count, pool.sequence_length)
        self.step += step_count
        if not math.isfinite(loss):
            raise FloatingPointError(
                f"Training diverged: the loss is {loss} at step {self.step}. Lower `learning_rate`."
            )
        return loss

    def _jitter_amplitude(self, batch: Batch, sequence_length: int) -> None:
        """Scale each sequence in place by a random factor, which regularizes a short fit.

        The jitter decays to 0, so that a long fit can learn dynamics that depend on the amplitude.
        """
        sigma = self.settings.amplitude_jitter * (1 - self.step / JITTER_DECAY_STEPS)
        if sigma > 0:
            factors = self.generator.lognormal(0, sigma, len(batch.past) // sequence_length)
            window_factors = factors.repeat(sequence_length).astype(np.float32)[:, None, None]
            for array in batch:
                array *= window_factors


def _compute_default_learning_rate(window_count: int) -> float:
    """Return a rate at which a network does not overfit few windows before the first check."""
    learning_rate = MAX_LEARNING_RATE * math.sqrt(window_count / MAX_RATE_WINDOW_COUNT)
    return float(np.clip(learning_rate, MIN_LEARNING_RATE, MAX_LEARNING_RATE))
