"""Faults in replies that the first release recorded under identities that are still in use."""

from snellen.models.hf.checkpoint import Checkpoint
from snellen.models.hf.options import HfOptions

_RANKING = ("rank", "letter-probs")


def outdated(checkpoint: Checkpoint, options: HfOptions) -> dict[str, str]:
    """Return the fault for each method that had one, as `ModelCard.outdated` holds it."""
    family = str(checkpoint.config.get("model_type"))
    template = options.chat_template or checkpoint.chat_template()
    if family == "paligemma" and not template:
        fault = "put User and Assistant lines around this model's prompt"
        return dict.fromkeys(("generate", *_RANKING), fault)
    if "<|channel>thought\\n<channel|>" in template:
        return dict.fromkeys(_RANKING, "left out the empty thought block that opens a reply")
    if options.dtype in ("bfloat16", "float16"):
        return dict.fromkeys(_RANKING, "rounded the logits to 16 bits, so that options could tie")
    return {}
