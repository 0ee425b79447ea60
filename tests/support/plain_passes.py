"""What transformers alone says, one request and one whole pass at a time."""

import io

import PIL.Image
import torch


def inputs_of(processor, request, reply=None, **settings):
    """`reply` is the text that follows the generation prompt."""
    pictures = [PIL.Image.open(io.BytesIO(image.read())).convert("RGB") for image in request.images]
    turns = [
        {
            "role": message.role,
            "content": [
                {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"}
                for part in message.content
            ],
        }
        for message in request.messages
    ]
    if not hasattr(processor, "image_processor"):
        turns = [{**turn, "content": turn["content"][0]["text"]} for turn in turns]
    text = processor.apply_chat_template(turns, add_generation_prompt=True, tokenize=False)
    if pictures:
        settings["images"] = [pictures]
    return processor(
        text=[text + (reply or "")], add_special_tokens=False, return_tensors="pt", **settings
    )


@torch.no_grad()
def likelihood(model, processor, request, reply, **settings):
    """The summed log-likelihood of `reply`, and its number of tokens."""
    start = inputs_of(processor, request, **settings)["input_ids"].shape[1]
    inputs = inputs_of(processor, request, reply, **settings)
    tokens = inputs["input_ids"][0, start:]
    logprobs = model(**inputs).logits[0, start - 1 : -1].log_softmax(-1)
    return logprobs.gather(1, tokens[:, None]).sum().item(), len(tokens)


def text(model, processor, request, **settings):
    tokenizer = getattr(processor, "tokenizer", processor)
    inputs = inputs_of(processor, request, **settings)
    end = tokenizer.eos_token_id
    output = model.generate(
        **inputs, do_sample=False, max_new_tokens=request.max_tokens, eos_token_id=end
    )
    tokens = output[0, inputs["input_ids"].shape[1] :].tolist()
    return tokenizer.decode([token for token in tokens if token != end])
