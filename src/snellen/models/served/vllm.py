"""`vllm:` a transformers checkpoint behind `vllm serve`."""

from snellen.core.model import ModelSpec
from snellen.models.served.engine import Engine
from snellen.models.served.model import ServedModel
from snellen.models.served.weights import find_checkpoint

VLLM = Engine(
    server="vllm",
    program="vllm",
    install="Install it with `pip install vllm`",
    find_weights=find_checkpoint,
    before_path=("serve",),
    name_flag="served_model_name",
    # As for hf:, the checkpoint's own sampling settings and penalties don't apply.
    defaults={"generation_config": "vllm"},
    # Thinking and boxes are marked with special tokens.
    extra_body={"skip_special_tokens": False},
    neutral=(
        *("gpu_memory_utilization", "cpu_offload_gb", "max_num_seqs", "max_num_batched_tokens"),
        *("tensor_parallel_size", "pipeline_parallel_size", "data_parallel_size"),
        *("enforce_eager", "trust_remote_code", "download_dir", "uvicorn_log_level"),
    ),
    refused={
        "lora_modules": "Requests would go to the base model: merge the adapter into it first.",
        "uds": "Snellen reaches the server over TCP.",
    },
    concurrency=64,
)


def from_spec(spec: ModelSpec) -> ServedModel:
    return ServedModel(VLLM, spec)


def fetch_weights(spec: ModelSpec) -> str:
    return from_spec(spec).fetch()
