"""LoRA adapters, also those saved when transformers named the model's modules differently."""

import re
from typing import Any

import peft
from transformers.conversion_mapping import get_model_conversion_mapping
from transformers.core_model_loading import WeightRenaming, rename_source_key

from snellen.core.errors import InputError
from snellen.models.hf.in_memory import unwrap

# A saved weight's name: PEFT's prefix, the module's path, and the weight within the module.
_KEY = re.compile(r"(base_model\.model\.)(.+?)(\.lora_.*|\.base_layer\..*|\.weight|\.bias)")


def with_adapter(network: Any, source: str, where: dict[str, Any]) -> Any:
    saved = peft.load_peft_weights(source, device="cpu", **where)
    renamed = _renamed_modules(network, list(saved))
    if not renamed:
        adapted = peft.PeftModel.from_pretrained(network, source, **where)
    else:
        saved = {_renamed_key(key, renamed): weight for key, weight in saved.items()}
        config = peft.PeftConfig.from_pretrained(source, **where)
        _retarget(config, renamed, list(saved))
        adapted = peft.PeftModel(network, config)
    # peft only warns of weights that it couldn't place, and leaves them without effect.
    needed = peft.get_peft_model_state_dict(adapted, save_embedding_layers=False)
    if missing := sorted(needed.keys() - saved.keys()):
        raise InputError(f"{source} is not an adapter for this model: no {missing[0]}")
    if renamed:
        peft.set_peft_model_state_dict(adapted, saved)
    return unwrap(adapted)


def _renamed_modules(network: Any, keys: list[str]) -> dict[str, str]:
    """Map each module path that the network lacks to its present one, if it has one."""
    rules = get_model_conversion_mapping(network)
    renamings = [rule for rule in rules if isinstance(rule, WeightRenaming)]
    weights = dict(network.named_parameters(remove_duplicate=False))
    renamed = {}
    for path in {match[2] for key in keys if (match := _KEY.fullmatch(key))}:
        old = f"{path}.weight"
        if old not in weights:
            new, _ = rename_source_key(old, renamings, [], network.base_model_prefix, weights)
            if new in weights:
                renamed[path] = new.removesuffix(".weight")
    return renamed


def _renamed_key(key: str, renamed: dict[str, str]) -> str:
    match = _KEY.fullmatch(key)
    return match[1] + renamed.get(match[2], match[2]) + match[3] if match else key


def _retarget(config: Any, renamed: dict[str, str], keys: list[str]) -> None:
    """The configuration's patterns match the old paths, so name the modules that have weights."""
    matches = [match for key in keys if (match := _KEY.fullmatch(key))]
    config.inference_mode = True
    config.target_modules = {match[2] for match in matches if match[3].startswith(".lora_")}
    config.exclude_modules = config.layers_to_transform = config.layers_pattern = None
    for field in ("rank_pattern", "alpha_pattern"):
        patterns = getattr(config, field, None) or {}
        matched = {old: peft.utils.other.get_pattern_key(list(patterns), old) for old in renamed}
        moved = {renamed[old]: patterns[key] for old, key in matched.items() if key in patterns}
        kept = {key: value for key, value in patterns.items() if key not in renamed}
        setattr(config, field, moved | kept)
