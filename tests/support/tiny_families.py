"""Today's model families with tiny random weights, each with its real processor classes.

Chat templates are the published ones where the `trl` package has them.
"""

from importlib import metadata

import transformers as tf

from tests.support import tiny_models as tiny

SIZES = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}
VISION = {**SIZES, "num_attention_heads": 2, "image_size": 32, "patch_size": 8}
SQUARE = {"height": 32, "width": 32}


def published(name):
    path = metadata.distribution("trl").locate_file(f"trl/chat_templates/{name}.jinja")
    return path.read_text(encoding="utf-8")


def words(*special, eos="<end>", **names):
    """A tokenizer with these special tokens, and the settings of a language model for it."""
    tokenizer = tiny.tokenizer(extra_special_tokens=names)
    tokenizer.add_tokens([*special, eos], special_tokens=True)
    tokenizer.eos_token = eos
    text = {"vocab_size": len(tokenizer), "eos_token_id": tokenizer.eos_token_id}
    return tokenizer, {**tiny.TEXT, **text, "max_position_embeddings": 4000}


def _qwen(family, processor_class, video_class, template, text, vision):
    marks = ["<|image_pad|>", "<|video_pad|>", "<|vision_start|>", "<|vision_end|>"]
    tokenizer, sizes = words(*marks, "<|im_start|>", "<think>", eos="<|im_end|>")
    names = ("image_token_id", "video_token_id", "vision_start_token_id", "vision_end_token_id")
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3]}
    config = getattr(tf, f"{family}Config")(
        text_config={**sizes, "head_dim": 16, "rope_parameters": rope, **text},
        vision_config={"depth": 2, "num_heads": 2, "patch_size": 4, **vision},
        **dict(zip(names, tokenizer.convert_tokens_to_ids(marks), strict=True)),
    )
    images = tf.Qwen2VLImageProcessor(patch_size=4, min_pixels=64, max_pixels=1600)
    processor = processor_class(images, tokenizer, video_class(), published(template))
    return getattr(tf, f"{family}ForConditionalGeneration")(config), processor


_QWEN_VISION = {"hidden_size": 32, "out_hidden_size": 32, "intermediate_size": 48}


def qwen2_5_vl():
    vision = {**_QWEN_VISION, "window_size": 16, "fullatt_block_indexes": [1]}
    parts = (tf.Qwen2_5_VLProcessor, tf.Qwen2VLVideoProcessor, "qwen2_5_vl")
    return _qwen("Qwen2_5_VL", *parts, {}, vision)


def qwen3_vl():
    parts = (tf.Qwen3VLProcessor, tf.Qwen3VLVideoProcessor, "qwen3_vl")
    return _qwen("Qwen3VL", *parts, {}, {**_QWEN_VISION, "deepstack_visual_indexes": [0]})


_QWEN3_5 = {
    "head_dim": 64,
    "layer_types": ["linear_attention", "full_attention"],
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 2,
}


def qwen3_5():
    parts = (tf.Qwen3VLProcessor, tf.Qwen3VLVideoProcessor, "qwen3_5_nothink")
    return _qwen("Qwen3_5", *parts, _QWEN3_5, _QWEN_VISION)


def internvl3():
    marks = {"start_image_token": "<boi>", "end_image_token": "<eoi>", "video_token": "<video>"}
    tokenizer, text = words(context_image_token="<image>", **marks)
    rope = {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 100.0}
    config = tf.InternVLConfig(
        text_config={**text, "model_type": "qwen2", "rope_parameters": rope},
        vision_config=VISION,
        image_token_id=tiny.IMAGE,
        image_seq_length=4,
        tie_word_embeddings=False,
    )
    images = tf.GotOcr2ImageProcessor(size=SQUARE, max_patches=3)
    processor = tf.InternVLProcessor(
        images, tokenizer, tf.InternVLVideoProcessor(), 4, chat_template=tiny.template()
    )
    return tf.InternVLForConditionalGeneration(config), processor


def gemma4():
    """With the template of the larger sizes, which opens a reply with an empty thought."""
    names = {"image_token": "<|image|>", "boi_token": "<boi>", "eoi_token": "<eoi>"}
    names |= {"audio_token": "<|audio|>", "boa_token": "<boa>", "eoa_token": "<eoa>"}
    marks = ("<|video|>", "<|turn>", "<|channel>", "<channel|>", "<|think|>")
    tokenizer, text = words(*marks, eos="<turn|>", **names)
    text |= {
        "num_hidden_layers": 4,
        "layer_types": ["sliding_attention", "full_attention"] * 2,
        "num_kv_shared_layers": 2,
        "sliding_window": 8,
        "head_dim": 16,
        "global_head_dim": 32,
        "vocab_size_per_layer_input": text["vocab_size"],
        "hidden_size_per_layer_input": 8,
        "use_bidirectional_attention": "vision",
        "final_logit_softcapping": 30.0,
    }
    vision = {**SIZES, "num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 16}
    config = tf.Gemma4Config(
        text_config=text,
        vision_config={**vision, "patch_size": 4, "position_embedding_size": 128},
        image_token_id=tokenizer.image_token_id,
        tie_word_embeddings=False,
    )
    processor = tf.Gemma4Processor(
        tf.Gemma4AudioFeatureExtractor(),
        tf.Gemma4ImageProcessor(patch_size=4, max_soft_tokens=70),
        tokenizer,
        tf.Gemma4VideoProcessor(),
        published("gemma4_v10"),
    )
    return tf.Gemma4ForConditionalGeneration(config), processor


def llava_onevision():
    tokenizer, text = words()
    grids = [[32, 32], [32, 64], [64, 32]]
    config = tf.LlavaOnevisionConfig(
        text_config={**text, "model_type": "qwen2"},
        vision_config={**VISION, "model_type": "siglip_vision_model"},
        image_token_index=tiny.IMAGE,
        video_token_index=tiny.VIDEO,
        image_grid_pinpoints=grids,
    )
    processor = tf.LlavaOnevisionProcessor(
        tf.LlavaOnevisionImageProcessor(size=SQUARE, image_grid_pinpoints=grids),
        tokenizer,
        tf.LlavaOnevisionVideoProcessor(),
        num_image_tokens=16,
        vision_feature_select_strategy="full",
        chat_template=tiny.template(),
    )
    return tf.LlavaOnevisionForConditionalGeneration(config), processor


def _pixtral_parts(merge, template):
    marks = ("[IMG]", "[IMG_BREAK]", "[IMG_END]", "[INST]", "[/INST]", "[THINK]", "[/THINK]")
    tokenizer, text = words(*marks, eos="</s>")
    images = tf.PixtralImageProcessor(size={"longest_edge": 48}, patch_size=8)
    config = {
        "text_config": {**text, "model_type": "mistral", "head_dim": 16, "sliding_window": None},
        "vision_config": {**VISION, "model_type": "pixtral", "image_size": 48},
        "image_token_index": tokenizer.convert_tokens_to_ids("[IMG]"),
        "vision_feature_layer": -1,
        "tie_word_embeddings": False,
    }
    return config, tf.PixtralProcessor(images, tokenizer, 8, merge, template)


def pixtral():
    config, processor = _pixtral_parts(1, tiny.template("[IMG]"))
    config = tf.LlavaConfig(**config, vision_feature_select_strategy="full")
    return tf.LlavaForConditionalGeneration(config), processor


def mistral3():
    config, processor = _pixtral_parts(2, published("mistral_medium_3_5"))
    return tf.Mistral3ForConditionalGeneration(tf.Mistral3Config(**config)), processor


def glm4v():
    marks = ["<|image|>", "<|video|>", "<|begin_of_video|>", "<|end_of_video|>"]
    tokenizer, text = words(*marks)
    names = ("image_token_id", "video_token_id", "video_start_token_id", "video_end_token_id")
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 1, 1]}
    config = tf.Glm4vConfig(
        text_config={**text, "rope_parameters": {**rope, "partial_rotary_factor": 0.5}},
        vision_config={**_QWEN_VISION, "depth": 2, "num_heads": 2, "patch_size": 4},
        image_start_token_id=tiny.BOI,
        image_end_token_id=tiny.EOI,
        **dict(zip(names, tokenizer.convert_tokens_to_ids(marks), strict=True)),
    )
    images = tf.Glm4vImageProcessor(patch_size=4, size={"shortest_edge": 64, "longest_edge": 3200})
    template = tiny.template("<boi><|image|><eoi>")
    processor = tf.Glm4vProcessor(images, tokenizer, tf.Glm4vVideoProcessor(), template)
    return tf.Glm4vForConditionalGeneration(config), processor


def minicpm_v():
    parts = ("image", "slice", "image_id")
    names = {f"{p}_{end}_token": f"<{p}_{end}>" for p in parts for end in ("start", "end")}
    tokenizer, text = words(image_token="<image>", video_token="<video>", **names)
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3]}
    config = tf.MiniCPMV4_6Config(
        text_config={**text, **_QWEN3_5, "model_type": "qwen3_5_text", "rope_parameters": rope},
        vision_config={**VISION, "patch_size": 4},
        insert_layer_id=0,
        image_token_id=tiny.IMAGE,
        video_token_id=tiny.VIDEO,
    )
    images = tf.MiniCPMV4_6ImageProcessor(patch_size=4, scale_resolution=32, max_slice_nums=2)
    processor = tf.MiniCPMV4_6Processor(
        images, tf.MiniCPMV4_6VideoProcessor(), tokenizer, tiny.template()
    )
    return tf.MiniCPMV4_6ForConditionalGeneration(config), processor


def molmo2():
    marks = ["<im_start>", "<low_res_im_start>", "<im_end>", "<im_patch>"]
    marks += ["<frame_start>", "<frame_end>"]
    tokenizer, text = words(*marks, "<im_col>", "<im_low>", "<|image|>", "<|video|>")
    names = ["image_start_token_id", "low_res_image_start_token_id", "image_end_token_id"]
    names += ["image_patch_id", "frame_start_token_id", "frame_end_token_id"]
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2, "head_dim": 16}
    adapter = {"hidden_size": 32, "intermediate_size": 48, "text_hidden_size": 32}
    config = tf.Molmo2Config(
        text_config={**text, "head_dim": 16},
        vision_config={**SIZES, **heads, "image_size": [32, 32], "patch_size": 4},
        adapter_config={**adapter, **heads, "vision_feature_layer": [1, 0]},
        **dict(zip(names, tokenizer.convert_tokens_to_ids(marks), strict=True)),
    )
    images = tf.Molmo2ImageProcessor(size=SQUARE, patch_size=4, max_crops=2, overlap_margins=[1, 1])
    template = tiny.template("<|image|>")
    processor = tf.Molmo2Processor(images, tf.Molmo2VideoProcessor(), tokenizer, template)
    return tf.Molmo2ForConditionalGeneration(config), processor


def phi4():
    tokenizer, text = words(image_token="<image>", audio_token="<audio>")
    rope = {"rope_type": "longrope", "rope_theta": 100.0, "original_max_position_embeddings": 100}
    audio = {"hidden_size": 16, "intermediate_size": 16, "num_blocks": 1, "num_attention_heads": 2}
    channels = ("ext_pw_out_channel", "depthwise_separable_out_channel", "nemo_conv_channels")
    crops = {"image_size": 448, "crop_size": 448, "patch_size": 14}  # fixed in its processor
    config = tf.Phi4MultimodalConfig(
        **text,
        original_max_position_embeddings=100,
        rope_parameters={**rope, "short_factor": [1.0] * 8, "long_factor": [9.0] * 8},
        vision_config={**VISION, **crops, "image_token_id": tiny.IMAGE},
        audio_config={**audio, **dict.fromkeys(channels, 16)},
    )
    processor = tf.Phi4MultimodalProcessor(
        tf.Phi4MultimodalImageProcessor(dynamic_hd=1),
        tf.Phi4MultimodalFeatureExtractor(),
        tokenizer,
        chat_template=tiny.template(),
    )
    return tf.Phi4MultimodalForCausalLM(config), processor


def smolvlm2():
    marks = ("<fake_token_around_image>", "<global-img>", "<|im_start|>")
    tokenizer, text = words(*marks, eos="<end_of_utterance>")
    config = tf.SmolVLMConfig(
        text_config=text, vision_config=VISION, image_token_id=tiny.IMAGE, pad_token_id=tiny.PAD
    )
    images = tf.SmolVLMImageProcessor(
        size={"longest_edge": 64}, max_image_size={"longest_edge": 32}
    )
    processor = tf.SmolVLMProcessor(
        images, tokenizer, tf.SmolVLMVideoProcessor(), 4, published("smolvlm_v2")
    )
    return tf.SmolVLMForConditionalGeneration(config), processor


def florence2():
    """An encoder-decoder with no chat template."""
    tokenizer, text = words(image_token="<image>")
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 48}
    bart = {f"{part}_{name}": sizes[name] for part in ("encoder", "decoder") for name in sizes}
    bart |= {name: text[name] for name in text if name.endswith(("_token_id", "vocab_size"))}
    stages = {"depths": [1], "patch_size": [7], "patch_stride": [8], "patch_padding": [3]}
    stages |= {"patch_prenorm": [False], "embed_dim": [16], "num_heads": [2], "num_groups": [2]}
    config = tf.Florence2Config(
        text_config={**bart, "d_model": 32, "decoder_start_token_id": tiny.END},
        vision_config={**stages, "window_size": 4, "projection_dim": 32},
        image_token_id=tiny.IMAGE,
    )
    model = tf.Florence2ForConditionalGeneration(config)
    model.generation_config.update(forced_bos_token_id=tiny.BOS, forced_eos_token_id=None)
    images = tf.CLIPImageProcessor(size=SQUARE, do_center_crop=False, image_seq_length=17)
    return model, tf.Florence2Processor(images, tokenizer)
