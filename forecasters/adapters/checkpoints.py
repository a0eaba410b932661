"""Locate a pretrained model's checkpoint, on disk or on Hugging Face."""

from pathlib import Path

DEFAULT_CHECKPOINT = "amazon/chronos-2"
CHECKPOINT_FILES = ("config.json", "model.safetensors")  # no pickle, which could execute code


def is_local_checkpoint(checkpoint: object) -> bool:
    """Return whether `checkpoint` is a path. `owner/name` is a Hugging Face repository."""
    return str(checkpoint).startswith((".", "~")) or Path(str(checkpoint)).is_absolute()


def resolve_checkpoint_directory(checkpoint: str) -> Path:
    """Return the directory of `checkpoint`, downloading it to the Hugging Face cache if needed."""
    from huggingface_hub import hf_hub_download

    if is_local_checkpoint(checkpoint):
        return Path(checkpoint)
    files = [hf_hub_download(checkpoint, name) for name in CHECKPOINT_FILES]
    return Path(files[0]).parent
