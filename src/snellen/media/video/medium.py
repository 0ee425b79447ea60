"""The `video` medium: what each model gets in a video's place."""

import logging
import math
from collections.abc import Collection, Iterator, Sequence
from importlib.util import find_spec

from msgspec.structs import replace

from snellen.core.errors import InputError
from snellen.core.image import Image
from snellen.core.medium import Medium
from snellen.core.protocol import SETTINGS, Protocol
from snellen.core.video import FRAMES, Frames, Video, VideoFile
from snellen.core.wording import count
from snellen.media.registry import MediumType
from snellen.media.video.cache import VERSION, read_index
from snellen.media.video.sampling import (
    DEFAULT_FRAMES,
    SampledVideo,
    bounds,
    frames_within,
    sample,
    seconds,
)
from snellen.media.video.subtitles import Cue, on_screen, read_cues

_OF_CHOSEN_FRAMES = ("frames", "frame_rule", "video_pixels")


def as_pictures(medium: Medium, protocol: Protocol) -> list[str | Image]:
    _require_av()
    video = Video.of(medium)
    sampled = sample(video, protocol)
    pictures = with_times(sampled.pictures, sampled.times)
    return [*pictures, *_subtitles_at_frames(video, sampled, protocol)]


def with_times(pictures: Sequence[Image], times: Sequence[float]) -> Iterator[str | Image]:
    heading = f"A video, as {count(len(times), 'frame')}."
    for time, picture in zip(times, pictures, strict=True):
        yield f"{heading}\nFrame at {seconds(time)} s:"
        yield picture
        heading = ""


def in_own_form(
    medium: Medium, protocol: Protocol, accepts: Collection[str]
) -> list[str | Medium] | None:
    video = Video.of(medium)
    if protocol.video_as == "file":
        return _as_file(video, protocol)
    if FRAMES not in accepts or protocol.video_as == "pictures":
        return None
    sampled = sample(video, protocol)
    frames = Frames(video.name, sampled.pictures, sampled.timing)
    return [frames, *_subtitles_at_frames(video, sampled, protocol)]


def _as_file(video: Video, protocol: Protocol) -> list[str | Medium]:
    index = read_index(video.file)
    frames_within(video, index, protocol)
    start, end = bounds(video, protocol)
    last = end if end < index.duration else None
    file = VideoFile(video.file, index.mime, index.duration, start or None, last, protocol.fps)
    cues = read_cues(video.subtitles) if protocol.subtitles and video.subtitles else ()
    within = [cue for cue in cues if cue.end > start and cue.start < (last or math.inf)]
    return [file, *_subtitles(within)]


def _subtitles_at_frames(video: Video, sampled: SampledVideo, protocol: Protocol) -> list[str]:
    if not protocol.subtitles:
        return []
    if not video.subtitles:
        sampled.pictures[0].notes += ("no subtitles: the video has none",)
        return []
    cues = read_cues(video.subtitles)
    shown = on_screen(cues, sampled.chosen_times)
    sampled.pictures[0].notes += (f"subtitles: {len(shown)} of {count(len(cues), 'line')}",)
    return _subtitles(shown)


def _subtitles(cues: Sequence[Cue]) -> list[str]:
    lines = "".join(f"[{seconds(cue.start)} s] {cue.text}\n" for cue in cues)
    return [f"\nSubtitles:\n{lines}\n"] if cues else []


def resolve(protocol: Protocol) -> Protocol:
    if "blind" not in protocol.treatments:
        _require_av()
    if protocol.fps == 0:
        raise InputError("--fps must be more than 0")
    if protocol.video_end is not None and protocol.video_end <= protocol.video_start:
        raise InputError("--video-end must be later than --video-start")
    if protocol.video_as == "file":
        return _for_whole_files(protocol)
    return protocol if protocol.fps or protocol.frames else replace(protocol, frames=DEFAULT_FRAMES)


def _for_whole_files(protocol: Protocol) -> Protocol:
    if set(protocol.treatments) - {"blind"} or protocol.max_pixels or protocol.motion != "kept":
        raise InputError(
            "--video-as file sends a video unchanged, so it can't go with --treatment, "
            "--max-pixels or --motion"
        )
    defaults = {name: SETTINGS[name].default for name in _OF_CHOSEN_FRAMES}
    for name, default in defaults.items():
        if getattr(protocol, name) != default:
            logging.getLogger("snellen").warning(
                "--%s has no effect: under --video-as file the server chooses the frames",
                name.replace("_", "-"),
            )
    return replace(protocol, **defaults)


def _require_av() -> None:
    if find_spec("av") is None:
        raise InputError(
            "video needs PyAV, which isn't installed. "
            'Install it with `pip install ".[video]"` in a clone of Snellen.'
        )


VIDEO = MediumType(
    convert=as_pictures,
    own_form=in_own_form,
    resolve=resolve,
    version=VERSION,
    columns=("video", "videos", "video_path", "video_file", "video_url"),
    suffixes=(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".flv"),
    may_be_missing=True,
)
