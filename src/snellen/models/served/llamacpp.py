"""`llamacpp:` a GGUF model behind llama.cpp's `llama-server`."""

from snellen.core.model import ModelSpec
from snellen.models.served.engine import Engine
from snellen.models.served.gguf import find_gguf
from snellen.models.served.model import ServedModel

LLAMACPP = Engine(
    server="llama.cpp",
    program="llama-server",
    install="Install llama.cpp, from conda-forge or Homebrew for example",
    find_weights=find_gguf,
    before_path=("--model",),
    name_flag="alias",
    # As for hf:, a sample is drawn from the whole distribution, and nothing is penalised.
    defaults={"top_k": 0, "top_p": 1.0, "min_p": 0.0, "repeat_penalty": 1.0},
    neutral=(
        *("threads", "threads_batch", "threads_http", "n_gpu_layers", "gpu_layers", "device"),
        *("split_mode", "tensor_split", "main_gpu", "mlock", "mmap", "verbose", "log_file"),
    ),
    refused=dict.fromkeys(
        ("hf_repo", "hf_file", "model_url", "mmproj_url", "docker_repo"),
        "Write the model after llamacpp:, so that its files are recorded.",
    ),
    hidden_env=("LLAMA_ARG_",),
    concurrency=4,
)


def from_spec(spec: ModelSpec) -> ServedModel:
    return ServedModel(LLAMACPP, spec)


def fetch_weights(spec: ModelSpec) -> str:
    return from_spec(spec).fetch()
