"""The meaning of the features on the last axis of a network's inputs."""

from dataclasses import dataclass

SHARED_FEATURE = -1  # the target index of a covariate or time feature


@dataclass(frozen=True)
class InputLayout:
    """The index of the target that each input channel is derived from, or `SHARED_FEATURE`.

    A patch of `past` holds the step channels of each of its `patch_length` steps, followed by
    the patch channels. The first step channel of a target is its value.
    """

    patch_length: int
    step_channels: tuple[int, ...]
    patch_channels: tuple[int, ...]
    future_channels: tuple[int, ...]

    def find_past_features(self, target: int) -> list[int]:
        """Return the indices of the features of `target` in a patch, ordered by channel."""
        channel_count = len(self.step_channels)
        step_features = [
            step * channel_count + channel
            for channel in _find_indices(self.step_channels, target)
            for step in range(self.patch_length)
        ]
        offset = self.patch_length * channel_count
        patch_channels = _find_indices(self.patch_channels, target)
        return step_features + [offset + channel for channel in patch_channels]

    def find_future_features(self, target: int) -> list[int]:
        """Return the indices of the features of `target` in a step of `future`."""
        return _find_indices(self.future_channels, target)


def _find_indices(channels: tuple[int, ...], target: int) -> list[int]:
    return [index for index, channel_target in enumerate(channels) if channel_target == target]
