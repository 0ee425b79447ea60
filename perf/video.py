"""Eight frames of a 30-minute video, against decoding all of it.

    python perf/video.py [CLIP]

The clip, by default a drawn one, is repeated to 30 minutes without being encoded again. Both sides
are whole processes, timed in CPU seconds. Snellen's side starts with an empty cache, and includes
hashing the file, listing its frames, and the decoder's process.
"""

import sys
import tempfile
from pathlib import Path

import av
import numpy as np
from measuring import measure

SECONDS = 30 * 60
RATE, WIDTH, HEIGHT = 30, 1280, 720

DECODE_ALL = """
import sys, av
with av.open(sys.argv[1]) as file:
    file.streams.video[0].thread_count = 1
    print(sum(1 for _ in file.decode(video=0)))
"""
TAKE_EIGHT = """
import sys
from pathlib import Path
from snellen.core.medium import Medium
from snellen.core.protocol import Protocol
from snellen.core.video import Video
from snellen.media.video.sampling import sample
taken = sample(Video(Medium.from_file("video", Path(sys.argv[1]))), Protocol(frames=8))
print(sum(bool(picture.read()) for picture in taken.pictures))
"""


def draw(path):
    """A pan over a texture, with x264's usual 250 frames between key frames."""
    cells = np.random.default_rng(0).integers(0, 256, (HEIGHT // 16, WIDTH // 16, 3), np.uint8)
    texture = cells.repeat(16, axis=0).repeat(16, axis=1)
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", RATE, options={"preset": "veryfast"})
        stream.width, stream.height = WIDTH, HEIGHT
        for number in range(250):
            pixels = np.roll(texture, (number, 3 * number), axis=(0, 1))
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        file.mux(stream.encode())
    return path


def repeat(clip, path):
    with av.open(clip) as short, av.open(path, "w") as long:
        source = short.streams.video[0]
        stream = long.add_stream_from_template(source)
        packets = [(bytes(p), p.pts, p.dts, p.is_keyframe) for p in short.demux(source) if p.size]
        for shift in range(0, int(SECONDS / source.time_base), source.duration):
            for data, pts, dts, is_keyframe in packets:
                packet = av.Packet(data)
                packet.pts, packet.dts, packet.is_keyframe = pts + shift, dts + shift, is_keyframe
                packet.stream, packet.time_base = stream, source.time_base
                long.mux(packet)
    return path


def main():
    with tempfile.TemporaryDirectory() as folder:
        clip = sys.argv[1] if len(sys.argv) > 1 else draw(Path(folder, "short.mp4"))
        path = repeat(clip, Path(folder, "long.mp4"))
        print(f"{path.stat().st_size / 1e6:.0f} MB")
        whole = measure(sys.executable, "-c", DECODE_ALL, path)
        print(f"decoding all {int(whole.out):,} frames: {whole.cpu:.1f} s")
        for name in ("first", "again"):
            ours = measure(sys.executable, "-c", TAKE_EIGHT, path, XDG_CACHE_HOME=folder)
            print(
                f"{int(ours.out)} frames, {name}: {ours.cpu:.2f} s, 1/{whole.cpu / ours.cpu:.0f} "
                f"of that; the largest process held {ours.megabytes:.0f} MB"
            )


if __name__ == "__main__":
    main()
