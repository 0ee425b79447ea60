"""A checkpoint into the Hugging Face cache, without loading it."""

from huggingface_hub import snapshot_download

from snellen.core.errors import InputError
from snellen.core.model import ModelSpec
from snellen.models.hf.checkpoint import Checkpoint
from snellen.models.hf.options import HfOptions

# Exports for other runtimes, which can outweigh the checkpoint many times.
_UNUSED = ["onnx/*", "original/*", "runs/*", "*.onnx*", "*.gguf", "*.h5", "*.msgpack", "*.tflite"]
_OLDER_WEIGHTS = ["*.bin", "*.pt", "*.pth"]


def download(spec: ModelSpec) -> str:
    """Download the checkpoint and its adapter, and return a short description."""
    options = HfOptions.parse(spec.options)
    checkpoints = [Checkpoint.find(spec.name, options.revision)]
    if options.adapter:
        checkpoints.append(Checkpoint.find_adapter(options.adapter, checkpoints[0]))
    for checkpoint in (each for each in checkpoints if each.commit):
        _snapshot(checkpoint, _UNUSED + _OLDER_WEIGHTS)
        if not any(checkpoint.folder.glob("*.safetensors")):
            _snapshot(checkpoint, _UNUSED)
    commit = checkpoints[0].commit
    return f"revision {commit}" if commit else "a local folder"


def _snapshot(checkpoint: Checkpoint, ignored: list[str]) -> None:
    try:
        snapshot_download(checkpoint.source, revision=checkpoint.commit, ignore_patterns=ignored)
    except Exception as error:  # The Hub's client passes on those of its HTTP library.
        raise InputError(f"{checkpoint.source} could not be downloaded: {error}") from error
