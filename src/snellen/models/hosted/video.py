"""Video files that are sent whole, to a server that chooses the frames itself."""

from snellen.core.call import Request
from snellen.core.errors import BadImage
from snellen.core.video import VideoFile
from snellen.media.picture import Picture

MAX_FILE_BYTES = 2**30
"""A file is held in memory while it is sent."""


class AttachedVideo(Picture, frozen=True, kw_only=True):
    """Takes a picture's place in a turn. It has either `data` or the `uri` of its upload."""

    file: VideoFile
    uri: str = ""


def attach(file: VideoFile, uri: str = "") -> AttachedVideo:
    data = b"" if uri else read_whole(file)
    return AttachedVideo(data, file.mime, width=0, height=0, file=file, uri=uri)


def files_in(request: Request) -> list[VideoFile]:
    parts = (part for turn in request.messages for part in turn.content)
    return [part for part in parts if isinstance(part, VideoFile)]


def size_of(file: VideoFile) -> int:
    try:
        return file.path.stat().st_size if file.path else len(file.read())
    except OSError as error:
        raise BadImage(f"{file.name}: {error.strerror}") from None


def read_whole(file: VideoFile) -> bytes:
    if size_of(file) > MAX_FILE_BYTES:
        raise BadImage(
            f"{file.name}: it is over the limit of {MAX_FILE_BYTES >> 20:,} MiB for --video-as file"
        )
    return file.read()
