"""A video's frames in the form of the model's own video processor, with their true times."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import PIL.Image
from msgspec import Struct
from msgspec.structs import replace

from snellen.core.call import Message
from snellen.core.medium import Medium
from snellen.core.video import Frames, Timing
from snellen.media.video.medium import with_times


class DecodedVideo(Struct, frozen=True):
    pictures: list[PIL.Image.Image]
    timing: Timing


def videos_in(messages: Sequence[Message]) -> list[Frames]:
    return [part for turn in messages for part in turn.content if isinstance(part, Frames)]


def frames_as_pictures(turn: Message) -> Message:
    """Return the turn as a model without video input gets it."""
    content: list[str | Medium] = []
    for part in turn.content:
        if isinstance(part, Frames):
            content += with_times(part.pictures, part.timing.times)
        else:
            content.append(part)
    return replace(turn, content=tuple(content))


def mixes_with_images(processor: Any) -> bool:
    """False where a video's tensors would replace those of images, as SmolVLM's do."""
    names = processor.video_processor.model_input_names
    return not set(names) & set(processor.image_processor.model_input_names)


def video_part(video: DecodedVideo, processor: Any) -> dict[str, Any]:
    """Return the part of a chat turn. `video_settings` takes its metadata out again."""
    from transformers.video_utils import VideoMetadata

    size, timing = video.pictures[0].size, video.timing
    frames = [np.asarray(each.resize(size)) for each in video.pictures]  # A size can change.
    numbers = list(timing.numbers)
    # Qwen-VL merges frames in pairs, and refuses a single one.
    fewest = getattr(processor.video_processor, "temporal_patch_size", None) or 1
    missing = max(0, fewest - len(frames))
    metadata = VideoMetadata(
        total_num_frames=timing.total,
        fps=timing.rate,
        width=size[0],
        height=size[1],
        duration=timing.duration,
        frames_indices=numbers + numbers[-1:] * missing,
    )
    return {"type": "video", "video": np.stack(frames + frames[-1:] * missing), "about": metadata}


def video_settings(turns: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Return the processor's arguments for the turns' videos. Empty if there are none."""
    contents = (turn["content"] for turn in turns if isinstance(turn.get("content"), list))
    metadata = [part["about"] for parts in contents for part in parts if part["type"] == "video"]
    # Left on, sampling would choose among the chosen frames again.
    return {"video_metadata": metadata, "do_sample_frames": False} if metadata else {}
