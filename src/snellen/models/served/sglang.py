"""`sglang:` a transformers checkpoint behind `sglang serve`."""

from snellen.core.model import ModelSpec
from snellen.models.served.engine import Engine
from snellen.models.served.model import ServedModel
from snellen.models.served.weights import find_checkpoint

SGLANG = Engine(
    server="sglang",
    program="sglang",
    install="Install it with `pip install sglang`",
    find_weights=find_checkpoint,
    before_path=("serve", "--model-path"),
    name_flag="served_model_name",
    # As for hf:, the checkpoint's own sampling settings and penalties don't apply.
    defaults={"sampling_defaults": "openai"},
    # Thinking and boxes are marked with special tokens.
    extra_body={"skip_special_tokens": False},
    neutral=(
        *("mem_fraction_static", "max_running_requests", "chunked_prefill_size"),
        *("tp", "tp_size", "pp_size", "dp_size", "tensor_parallel_size", "data_parallel_size"),
        *("base_gpu_id", "trust_remote_code", "download_dir", "log_level"),
    ),
    refused={
        "lora_paths": "Requests would go to the base model: merge the adapter into it first.",
        "model_path": "Write the checkpoint after sglang:.",
    },
    concurrency=64,
)


def from_spec(spec: ModelSpec) -> ServedModel:
    return ServedModel(SGLANG, spec)


def fetch_weights(spec: ModelSpec) -> str:
    return from_spec(spec).fetch()
