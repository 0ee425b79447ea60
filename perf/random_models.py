"""Qwen2.5-VL and Gemma 3 with random weights, built without the network.

Each word is one token, so a reply's text gives its tokens back. No special token is ever the
likeliest, so a reply is exactly as long as its limit.
"""

import tokenizers
import torch
import transformers as tf

from tests.support import tiny_models as tiny

WORDS = [*tiny.SPECIAL, "<unk>", "user:", "assistant:"]
_TEXT = ("vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers")
_TEXT += ("num_attention_heads", "num_key_value_heads", "head_dim")


def _text(*sizes):
    ids = {"pad_token_id": tiny.PAD, "bos_token_id": tiny.BOS, "eos_token_id": tiny.END}
    fixed = {"max_position_embeddings": 32_768, "tie_word_embeddings": False, **ids}
    return dict(zip(_TEXT, sizes, strict=True)) | fixed


def _tokenizer(size, **names):
    words = [*WORDS, *(f"w{number}" for number in range(size - len(WORDS)))]
    backend = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>")
    )
    backend.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    backend.add_special_tokens(tiny.SPECIAL)
    ends = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "<end>"}
    return tf.PreTrainedTokenizerFast(tokenizer_object=backend, extra_special_tokens=names, **ends)


def qwen2_5_vl(size):
    """`full` has the dimensions of the 3B model."""
    text, (depth, width, inner, heads), side = {
        "tiny": (_text(300, 64, 96, 2, 2, 1, 32), (2, 32, 48, 2), 56),
        "small": (_text(4096, 256, 1024, 4, 4, 2, 64), (4, 256, 1024, 4), 224),
        "full": (_text(151_936, 2048, 11_008, 36, 16, 2, 128), (32, 1280, 3420, 16), 448),
    }[size]
    sections = [text["head_dim"] * share // 16 for share in (2, 3, 3)]
    rope = {"rope_type": "default", "rope_theta": 1e6, "mrope_section": sections}
    config = tf.Qwen2_5_VLConfig(
        text_config={**text, "rope_parameters": rope},
        vision_config={
            "depth": depth,
            "hidden_size": width,
            "intermediate_size": inner,
            "num_heads": heads,
            "out_hidden_size": text["hidden_size"],
            "fullatt_block_indexes": list(range(depth - 1, 0, -8)),
        },
        image_token_id=tiny.IMAGE,
        video_token_id=tiny.VIDEO,
        vision_start_token_id=tiny.BOI,
        vision_end_token_id=tiny.EOI,
        tie_word_embeddings=False,
    )
    processor = tf.Qwen2_5_VLProcessor(
        tf.Qwen2VLImageProcessor(min_pixels=56 * 56, max_pixels=side * side),
        _tokenizer(text["vocab_size"], image_token="<image>", video_token="<video>"),
        tf.Qwen2VLVideoProcessor(),
        tiny.template("<boi><image><eoi>"),
    )
    return config, processor


def gemma3(size):
    """`full` has the dimensions of the 4B model."""
    text, (depth, width, inner, heads), side, tokens, window = {
        "tiny": (_text(300, 64, 96, 2, 2, 1, 32), (2, 32, 48, 2), 56, 4, 16),
        "small": (_text(4096, 256, 1024, 6, 4, 2, 64), (4, 256, 1024, 4), 224, 64, 128),
        "full": (_text(262_208, 2560, 10_240, 34, 8, 4, 256), (27, 1152, 4304, 16), 896, 256, 1024),
    }[size]
    period = min(6, text["num_hidden_layers"])
    layers = [
        "sliding_attention" if (at + 1) % period else "full_attention"
        for at in range(text["num_hidden_layers"])
    ]
    attention = {"sliding_window": window, "query_pre_attn_scalar": text["head_dim"]}
    config = tf.Gemma3Config(
        text_config={**text, **attention, "layer_types": layers},
        vision_config={
            "num_hidden_layers": depth,
            "hidden_size": width,
            "intermediate_size": inner,
            "num_attention_heads": heads,
            "image_size": side,
            "patch_size": 14,
            "vision_use_head": False,
        },
        mm_tokens_per_image=tokens,
        image_token_index=tiny.IMAGE,
        boi_token_index=tiny.BOI,
        eoi_token_index=tiny.EOI,
        tie_word_embeddings=False,
    )
    processor = tf.Gemma3Processor(
        tf.Gemma3ImageProcessor(size={"height": side, "width": side}),
        _tokenizer(text["vocab_size"], image_token="<image>", boi_token="<boi>", eoi_token="<eoi>"),
        chat_template=tiny.template("<boi>"),
        image_seq_length=tokens,
    )
    return config, processor


@torch.no_grad()
def build(family, size, device="cpu", dtype=torch.float32):
    """Return a network and its processor. Weights are scaled so that each input matters."""
    config, processor = family(size)
    torch.manual_seed(0)
    with torch.device(device):
        network = tf.AutoModelForImageTextToText.from_config(config, dtype=dtype)
    for weight in network.parameters():
        if weight.ndim > 1:
            weight.normal_(std=weight[0].numel() ** -0.5)
    network.get_output_embeddings().weight[: len(WORDS)] = 0
    return network.eval(), processor
