"""Large photos beside a bare client, and a slow server with one slot beside its own time.

Run from the project's root: python -m perf.photos
"""

import argparse
import asyncio
import base64
import io
import json
import random
import re
import shutil
import sys
import tempfile
import threading
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from urllib.request import ProxyHandler, Request, build_opener

from aiohttp import web
from PIL import Image, ImageOps

from perf.measuring import measure, mock_endpoint
from perf.overhead import SNELLEN, row

SIZE = (4000, 3000)
ORIENTATION, ON_ITS_SIDE = 274, 6


def write_photos(folder):
    """Write a grainy picture of about 4 MB, as a phone stores it upright and on its side."""
    folder.mkdir(parents=True, exist_ok=True)
    dice = random.Random(0)
    shapes = Image.frombytes("RGB", (80, 60), dice.randbytes(80 * 60 * 3)).resize(SIZE)
    grain = Image.frombytes("L", SIZE, dice.randbytes(SIZE[0] * SIZE[1])).convert("RGB")
    pixels, exif = Image.blend(shapes, grain, 0.08), Image.Exif()
    pixels.save(folder / "upright.jpg", quality=90)
    exif[ORIENTATION] = ON_ITS_SIDE
    pixels.save(folder / "rotated.jpg", quality=90, exif=exif)


def write_items(folder, source, items, each):
    """Each file has a comment of its own, so that none is prepared for another."""
    data = (folder / f"{source}.jpg").read_bytes() if each else b""
    path = folder / f"{source}-{items}x{each}.jsonl"
    with path.open("w") as rows:
        for n in range(items):
            names = [f"{source}-{n * each + k}.jpg" for k in range(each)]
            for name in names:
                comment = b"\xff\xfe\x00\x22" + name.encode().ljust(32)
                (folder / name).write_bytes(data[:2] + comment + data[2:])
            item = {"id": n, "question": f"[item {n}] Which?", "options": list("wxyz")}
            print(json.dumps(item | {"images": names, "answer": "ABCD"[n % 4]}), file=rows)
    return path


def bare_client(items, url):
    """The baseline: one request at a time, with each rotated photo turned as Snellen does it."""
    for line in items.read_text().splitlines():
        item = json.loads(line)
        content = [{"type": "text", "text": item["question"]}]
        for name in item["images"]:
            data = (items.parent / name).read_bytes()
            if (photo := Image.open(io.BytesIO(data))).getexif().get(ORIENTATION):
                buffer = io.BytesIO()
                ImageOps.exif_transpose(photo).save(buffer, "JPEG", quality=92, subsampling=0)
                data = buffer.getvalue()
            address = f"data:image/jpeg;base64,{base64.b64encode(data).decode()}"
            content.append({"type": "image_url", "image_url": {"url": address}})
        body = json.dumps({"messages": [{"role": "user", "content": content}]}).encode()
        build_opener(ProxyHandler({})).open(Request(f"{url}/chat/completions", body)).read()


def run(items, url, options=""):
    """Return the measurement, and each call's recorded latency."""
    store = items.with_name("store")
    shutil.rmtree(store, ignore_errors=True)
    model = f"openai:m,base_url={url}{options}"
    measured = measure(SNELLEN, "run", items, "-m", model, "--store", store, "--json")
    logs = "".join(path.read_text() for path in store.glob("calls/*/*.jsonl"))
    measured.latencies = [float(each) for each in re.findall(r'"seconds":([\d.]+)', logs)]
    return measured


def bare(mock, items, count):
    """It holds one item at a time, so a few items show its memory and its pace."""
    command = (sys.executable, "-m", "perf.photos", "--bare", items, mock.url)
    return mock.serving(count, partial(measure, *command))


def served(mock, items, count):
    return mock.serving(count, partial(run, items, mock.url), delay_ms=1000)


def rotated_photos(folder, mock):
    floor = bare(mock, write_items(folder, "rotated", 2, 6), 2)
    ours = served(mock, write_items(folder, "rotated", 16, 6), 16)
    work = "16 items of six rotated photos: memory, over the bare client's"
    row(work, ours.megabytes, floor.megabytes, "MB", "≤ 700 MB")
    row("The same: CPU an item", ours.cpu / 16, floor.cpu / 2, "s", "")
    cores = ours.cpu / ours.wall, floor.cpu / floor.wall
    row("The same: cores in use", *cores, "cores", "2 cores")
    row("The same: longest recorded latency, over the server's", max(ours.latencies), 1, "s", "")


def many_photos(folder, mock):
    floor = bare(mock, write_items(folder, "upright", 1, 30), 1)
    few = served(mock, write_items(folder, "upright", 5, 30), 5)
    many = served(mock, write_items(folder, "upright", 20, 30), 20)
    work = "20 items of 30 photos: memory, over the bare client's"
    row(work, many.megabytes, floor.megabytes, "MB", "≤ 1 GB")
    row("The same, over that of 5 items", many.megabytes, few.megabytes, "MB", "")


@contextmanager
def one_slot(seconds):
    """Yield the address and the jobs of a server that goes on working when a client hangs up."""
    loop, slot, jobs = asyncio.new_event_loop(), asyncio.Lock(), []

    async def chat(request):
        await request.read()
        jobs.append(request.path)
        async with slot:
            await asyncio.sleep(seconds)
        choice = {"message": {"content": "A"}, "finish_reason": "stop"}
        return web.json_response({"choices": [choice]})

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", chat)])
    runner = web.AppRunner(app)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/v1", jobs
    finally:
        loop.call_soon_threadsafe(loop.stop)


def slow_server(folder):
    items, seconds = 60, 0.5
    with one_slot(seconds) as (url, jobs):
        ours = run(write_items(folder, "text", items, 0), url, ",timeout=2")
    work = "One slot, 0.5 s a reply, `timeout=2`"
    row(f"{work}: wall time, over the server's own", ours.wall, items * seconds, "s", "it ends")
    row("The same: requests, over items", len(jobs), items, "requests", "1")
    last = median(ours.latencies[-5:])
    row("The same: latency at the end, over that behind 15 others", last, 16 * seconds, "s", "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bare", nargs=2, metavar=("ITEMS", "URL"), help="be the bare client")
    parser.add_argument("--write", type=Path, metavar="FOLDER", help="only write the two photos")
    arguments = parser.parse_args()
    if arguments.bare:
        return bare_client(Path(arguments.bare[0]), arguments.bare[1])
    if arguments.write:
        return write_photos(arguments.write)
    with tempfile.TemporaryDirectory() as name, mock_endpoint() as mock:
        folder = Path(name)
        # In a process of its own, since a child's peak memory is never below its parent's.
        measure(sys.executable, "-m", "perf.photos", "--write", folder)
        print("| Work | Measured | Ratio | Target |\n|---|---|---|---|")
        rotated_photos(folder, mock)
        many_photos(folder, mock)
        return slow_server(folder)


if __name__ == "__main__":
    main()
