"""A video as an item holds it, and the two forms in which a model with video input gets it."""

from collections.abc import Callable

from msgspec import Struct

from snellen.core.hashing import digest
from snellen.core.image import Image
from snellen.core.medium import UNREADABLE, Medium

VIDEO = "video"
FRAMES = "frames"


class Video(Medium):
    """A video file, or its part from `start` to `end` seconds, with an SRT or VTT file.

    Nothing of `file` is touched before it is needed, so it may be fetched lazily.
    """

    __slots__ = ("end", "file", "start", "subtitles")

    def __init__(
        self,
        file: Medium,
        start: float | None = None,
        end: float | None = None,
        subtitles: Medium | None = None,
    ) -> None:
        super().__init__(VIDEO, file.name, file.read)
        self.file, self.subtitles = file, subtitles
        self.start = float(start) if start else None
        self.end = None if end is None else float(end)

    @staticmethod
    def of(medium: Medium) -> "Video":
        return medium if isinstance(medium, Video) else Video(medium)

    def read(self) -> bytes:
        return self.file.read()

    @property
    def digest(self) -> str:
        """The file's digest. A part of it, or subtitles, add `#` and their own."""
        details = (self.start, self.end, self.subtitles)
        if details == (None, None, None) or self.file.digest == UNREADABLE:
            return self.file.digest
        return f"{self.file.digest}#{digest(*details)[:16]}"


class Timing(Struct, frozen=True):
    """Where frames stand in their file, as video processors take it: frame n is at n / rate."""

    numbers: tuple[int, ...]
    rate: float
    total: int
    """The number of frames among which these were chosen."""
    duration: float
    """The file's, in seconds."""

    @property
    def times(self) -> list[float]:
        return [number / self.rate for number in self.numbers]


class Frames(Medium):
    """A video's chosen frames, for a model whose card accepts `frames`."""

    __slots__ = ("pictures", "timing")

    def __init__(self, name: str, pictures: tuple[Image, ...], timing: Timing) -> None:
        super().__init__(FRAMES, name, _no_bytes, digest(pictures, timing))
        self.pictures, self.timing = pictures, timing


class VideoFile(Medium):
    """A file that is sent whole, under `--video-as file`, to a model whose card accepts `video`.

    The model is to use the part from `start` to `end` seconds, at `fps` frames a second.
    """

    __slots__ = ("duration", "end", "file", "fps", "mime", "start")

    def __init__(
        self,
        file: Medium,
        mime: str,
        duration: float,
        start: float | None = None,
        end: float | None = None,
        fps: float | None = None,
    ) -> None:
        super().__init__(VIDEO, file.name, file.read, digest(file, start, end, fps))
        self.file, self.path, self.mime, self.duration = file, file.path, mime, duration
        self.start, self.end, self.fps = start, end, fps


def pictures_in(part: str | Medium) -> tuple[Image, ...]:
    if isinstance(part, Frames):
        return part.pictures
    return (part,) if isinstance(part, Image) else ()


def with_pictures(part: str | Medium, change: Callable[[Image], Image]) -> str | Medium:
    """Return a part of a message with each of its pictures replaced."""
    if isinstance(part, Frames):
        return Frames(part.name, tuple(map(change, part.pictures)), part.timing)
    return change(part) if isinstance(part, Image) else part


def _no_bytes() -> bytes:
    raise OSError("frames have no bytes of their own: read each of their pictures")
