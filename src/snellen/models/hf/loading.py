"""Loads a checkpoint's model and processor."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import huggingface_hub
import torch
import transformers

from snellen.core.errors import InputError
from snellen.models.hf.chat import Chat
from snellen.models.hf.checkpoint import Checkpoint
from snellen.models.hf.families import native_copy_advice
from snellen.models.hf.options import HfOptions
from snellen.models.hf.pictures import image_backend
from snellen.models.hf.runner import Runner


def load(checkpoint: Checkpoint, adapter: Checkpoint | None, options: HfOptions) -> Runner:
    chat = load_chat(checkpoint, options)
    with _loading(checkpoint, options) as (source, where):
        network = _load_network(source, where, options, sees=checkpoint.sees)
    if adapter:
        from snellen.models.hf.adapters import with_adapter

        with _loading(adapter, options) as (source, where):
            network = with_adapter(network, source, where)
    return Runner(network, chat, options)


def load_chat(checkpoint: Checkpoint, options: HfOptions) -> Chat:
    auto = transformers.AutoProcessor if checkpoint.sees else transformers.AutoTokenizer
    with _loading(checkpoint, options) as (source, where):
        processor = auto.from_pretrained(
            source, trust_remote_code=options.trust_remote_code, **where
        )
        if checkpoint.sees and not hasattr(processor, "image_processor"):
            raise InputError(
                f"{checkpoint.source} has no image processor. "
                "Save the processor beside the weights, with `processor.save_pretrained`."
            )
        if options.image_backend:
            _with_backend(processor, source, where, options)
    return Chat(processor, options)


def _load_network(source: str, where: dict[str, Any], options: HfOptions, *, sees: bool) -> Any:
    where = {**where, "trust_remote_code": options.trust_remote_code}
    config = transformers.AutoConfig.from_pretrained(source, **where)
    auto = transformers.AutoModelForImageTextToText
    known = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    if not (sees and (known or auto.__name__ in getattr(config, "auto_map", {}))):
        auto = transformers.AutoModelForCausalLM
    if options.attn_implementation:
        where["attn_implementation"] = options.attn_implementation
    if options.quantization:
        where["quantization_config"] = _quantization(options)
    network, report = auto.from_pretrained(
        source,
        dtype=getattr(torch, options.dtype),
        device_map=options.device_map or {"": options.device},
        output_loading_info=True,
        **where,
    )
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f"{source} lacks {len(missing)} of the weights of "
            f"{type(network).__name__}, such as {missing[0]}, and would answer at random."
        )
    return network


def _quantization(options: HfOptions) -> Any:
    if options.load_in_8bit:
        return transformers.BitsAndBytesConfig(load_in_8bit=True)
    return transformers.BitsAndBytesConfig(
        load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=options.dtype
    )


def _with_backend(processor: Any, source: str, where: dict[str, Any], options: HfOptions) -> None:
    """Replace the image processor. transformers would fall back to the other back end."""
    processor.image_processor = transformers.AutoImageProcessor.from_pretrained(
        source, backend=options.image_backend, trust_remote_code=options.trust_remote_code, **where
    )
    if image_backend(processor.image_processor) != options.image_backend:
        raise InputError(
            f"this model has no {options.image_backend} image processor here. Remove image_backend."
        )


@contextmanager
def _loading(checkpoint: Checkpoint, options: HfOptions) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the arguments that pin the checkpoint, and turn errors into `InputError`."""
    online = checkpoint.commit is not None and _on_hub(checkpoint)
    hide_bars = transformers.logging.is_progress_bar_enabled() and not sys.stderr.isatty()
    if hide_bars:
        transformers.logging.disable_progress_bar()
    try:
        if online:
            inside = {"subfolder": checkpoint.subfolder} if checkpoint.subfolder else {}
            yield checkpoint.source, {"revision": checkpoint.commit, **inside}
        else:
            yield str(checkpoint.folder), {}
    except InputError as error:
        raise InputError(f"{error}{native_copy_advice(checkpoint.config)}") from None
    except Exception as error:
        cause = " ".join(str(error).split())[:500]
        if "trust_remote_code" in str(error) and not options.trust_remote_code:
            cause = "it brings its own code. If you trust that, add trust_remote_code=true."
        advice = native_copy_advice(checkpoint.config)
        raise InputError(f"{checkpoint.source} can't be loaded: {cause}{advice}") from error
    finally:
        if hide_bars:
            transformers.logging.enable_progress_bar()
    checkpoint.check_unchanged()


def _on_hub(checkpoint: Checkpoint) -> bool:
    """Without a network, transformers would retry each optional file for half a minute."""
    try:
        huggingface_hub.model_info(checkpoint.source, timeout=10)
    except Exception:
        return False
    return True
