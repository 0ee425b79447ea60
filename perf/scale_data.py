"""The data files and stores that `perf.scale` measures on. All are made from a seed."""

import io
import json
import random
from pathlib import Path

COLOURS = ["red", "green", "blue", "yellow"]
SENTENCES = [
    "Let me look at the picture again, to be sure of what it shows.",
    "The shape on the left is about {n} pixels wide, and the other one is {m}.",
    "Option {a} says {colour}, which doesn't fit the darker rim.",
    "Wait, maybe it is ({a})? No, that can't be, since {n} + {m} is more than half of it.",
    "If the light is warm, then {colour} would look different, so I should compare {a} and {b}.",
    "**Step {n}:** measure the hue, which is $\\frac{{{n}}}{{{m}}}$ of the circle.",
    "Hmm, I'm not sure about that.\n\n",
    "So the first guess would be {a}, but let me check the others.\n",
]


def question(n):
    """The mock endpoint answers these rightly."""
    return {
        "id": n,
        "question": f"[item {n}] What colour is the circle?",
        "options": COLOURS,
        "answer": "ABCD"[n % 4],
        "category": f"group {n % 7}",
    }


def write_questions(path, count):
    with path.open("w") as file:
        file.writelines(json.dumps(question(n)) + "\n" for n in range(count))


def working(characters, seed):
    """A text like a reasoning model's, with many letters and numbers that aren't the answer."""
    draw, text = random.Random(seed), ""
    while len(text) < characters:
        a, b = draw.sample("ABCD", 2)
        n, m, colour = draw.randrange(1, 99), draw.randrange(1, 99), draw.choice(COLOURS)
        text += draw.choice(SENTENCES).format(a=a, b=b, n=n, m=m, colour=colour) + " "
    return text


def multiply_calls(store, count, characters):
    """Replace the store's runs by a log of `count` other calls of its model, 1,000 a file."""
    from snellen.core.hashing import digest
    from snellen.store.lines import to_line

    (path,) = store.glob("calls/*/*.jsonl")
    card, record, *_ = (json.loads(line)["data"] for line in path.read_text().splitlines())
    if characters:
        record["call"]["reply"]["text"] = working(characters, 0)
    for start in range(0, count, 1000):
        with path.with_name(f"earlier-{start}.jsonl").open("wb") as file:
            file.write(to_line(card))
            for n in range(start, min(count, start + 1000)):
                record["call"]["key"] = digest(n)
                file.write(to_line(record))
    for each in (path, *store.glob("runs/*")):
        each.unlink()


def run_models(items, store, count):
    """Store the runs of models that are right on 40% to 80% of the items."""
    import snellen

    for number in range(count):
        draw, skill = random.Random(number), 0.4 + 0.4 * number / count

        def model(prompt, images, draw=draw, skill=skill):
            n = int(prompt.partition("[item ")[2].partition("]")[0])
            return "ABCD"[(n + (draw.random() > skill)) % 4]

        snellen.run(items, model, id=f"model-{number}", store=store)
    return [path.stem for path in sorted(Path(store).glob("runs/*.jsonl"))]


def write_parquet(path, megabytes):
    """One row group, with a JPEG of about 200 KB in each row."""
    import pyarrow as pa
    import pyarrow.parquet as pq
    from PIL import Image

    draw, file = random.Random(0), io.BytesIO()
    Image.frombytes("RGB", (576, 576), draw.randbytes(3 * 576 * 576)).save(file, "JPEG")
    jpeg = file.getvalue()

    def picture(n):
        comment = b"\xff\xfe\x00\x0a%08d" % n  # Makes each one differ.
        return {"bytes": jpeg[:2] + comment + jpeg[2:], "path": f"{n}.jpg"}

    count = int(megabytes * 1e6 / len(jpeg))
    batches = (
        pa.RecordBatch.from_pylist(
            [question(n) | {"image": picture(n)} for n in range(start, min(count, start + 16))]
        )
        for start in range(0, count, 16)
    )
    pq.write_table(pa.Table.from_batches(batches), path, row_group_size=count)
