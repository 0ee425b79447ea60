"""Clips whose frames show their own numbers, in a row of black and white squares."""

from fractions import Fraction
from io import BytesIO

import av
import numpy as np
import PIL.Image

BITS = 12
SIZE = (192, 64)


def numbered(number, size=SIZE):
    """The top half shows the number. The bottom half is red on the left, to show turns."""
    cells = np.zeros((2, BITS, 3), np.uint8)
    cells[0] = [[255 * (number >> bit & 1)] * 3 for bit in range(BITS)]
    cells[1, : BITS // 2] = (255, 0, 0)
    return PIL.Image.fromarray(cells).resize(size, PIL.Image.Resampling.NEAREST)


def number_in(picture):
    if isinstance(picture, bytes):
        picture = PIL.Image.open(BytesIO(picture))
    grey, (width, height) = picture.convert("L"), picture.size
    places = ((int((bit + 0.5) * width / BITS), height // 4) for bit in range(BITS))
    return sum((grey.getpixel(place) > 128) << bit for bit, place in enumerate(places))


def write_clip(
    path, frames=300, rate=30, *, times=None, codec="libx264", size=SIZE, setup=None, **options
):
    """`times` gives each frame's time in milliseconds, for a variable rate."""
    muxer = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(str(path), "w", container_options=muxer) as file:
        stream = file.add_stream(codec, rate=rate, options={"g": "25", **options})
        stream.width, stream.height = size
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        tick = Fraction(1, 1000) if times else 1 / Fraction(rate)
        stream.codec_context.time_base = tick
        if setup:
            setup(stream)
        for number, stamp in enumerate(times or range(frames)):
            frame = av.VideoFrame.from_image(numbered(number, size))
            frame.pts, frame.time_base = stamp, tick
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path
