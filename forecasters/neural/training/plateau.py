"""The early stopping rule that all networks share."""

import math
from dataclasses import dataclass

MIN_IMPROVEMENT = 0.02  # relative
CHECKPOINT_TOLERANCE = 0.005  # relative; a smaller rise of the validation loss is noise
MIN_PLATEAU_STEPS = 100
PLATEAU_STEPS_PER_SQRT_WINDOW_COUNT = 2


@dataclass
class PlateauRule:
    """Detects that the validation loss has stopped falling by `MIN_IMPROVEMENT`.

    A plateau lasts `plateau_length` times the steps before it, and longer on many windows.
    """

    plateau_length: float
    window_count: int
    min_loss: float = math.inf
    improved_loss: float = math.inf
    improved_step: int = 0

    def record_loss(self, step: int, loss: float) -> None:
        self.min_loss = min(self.min_loss, loss)
        if loss + MIN_IMPROVEMENT * abs(loss) < self.improved_loss:
            self.improved_step, self.improved_loss = step, loss

    def is_near_minimum(self, loss: float) -> bool:
        """Return whether `loss` is within `CHECKPOINT_TOLERANCE` of the minimum so far."""
        return loss <= self.min_loss + CHECKPOINT_TOLERANCE * abs(self.min_loss)

    @property
    def stop_step(self) -> int:
        """The step at which training stops, unless the loss improves by then."""
        data_steps = PLATEAU_STEPS_PER_SQRT_WINDOW_COUNT * math.sqrt(self.window_count)
        unit_steps = max(self.improved_step, MIN_PLATEAU_STEPS, data_steps)
        return self.improved_step + math.ceil(self.plateau_length * unit_steps)
