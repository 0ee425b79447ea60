"""Logits in float32 from a 16-bit network, whose own rounding makes options tie."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

# Rows of the output layer converted at once: a copy of all of them can take gigabytes.
_ROWS = 8192


def rounds_coarsely(network: Any) -> bool:
    return bool(network.dtype.itemsize < 4 or getattr(network, "is_quantized", False))


def output_layers(network: Any) -> list[Any]:
    """Return the plain linear layers that give logits. Quantised and offloaded ones don't count."""
    head = network.get_output_embeddings()
    layers = [each for each in head.modules() if type(each) is torch.nn.Linear] if head else []
    width = getattr(head, "out_features", None)
    return [each for each in layers if each.out_features == width and not each.weight.is_meta]


@contextmanager
def float32_logits(network: Any) -> Iterator[None]:
    with ExitStack() as stack:
        for layer in output_layers(network):
            if layer.weight.dtype.itemsize < 4:
                stack.enter_context(layer.register_forward_hook(_recompute))
        yield


def _recompute(layer: Any, inputs: tuple[Any, ...], output: Any) -> Any:
    states = inputs[0].to(layer.weight.device, torch.float32)
    logits = torch.cat([states @ rows.float().T for rows in layer.weight.split(_ROWS)], dim=-1)
    return (logits if layer.bias is None else logits + layer.bias.float()).to(output.device)
