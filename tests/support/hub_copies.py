"""Small copies of the built-in benchmarks' Hub repositories: real Parquet files, invented rows.

The columns and their quirks are those that the data sets' cards and other harnesses document.
"""

import csv
import io
from functools import cache
from pathlib import Path

import datasets
import PIL.Image
import PIL.ImageDraw
import pyarrow as pa
import pyarrow.parquet as pq

SECRET = "GIVEAWAY"
"""Stands in every column that would give the answer away."""

SUBJECTS = """Accounting Agriculture Architecture_and_Engineering Art Art_Theory
Basic_Medical_Science Biology Chemistry Clinical_Medicine Computer_Science Design
Diagnostics_and_Laboratory_Medicine Economics Electronics Energy_and_Power Finance Geography History
Literature Manage Marketing Materials Math Mechanical_Engineering Music Pharmacy Physics Psychology
Public_Health Sociology"""


@cache
def png(colour):
    picture = PIL.Image.new("RGB", (64, 64), "white")
    PIL.ImageDraw.Draw(picture).ellipse((8, 8, 56, 56), fill=colour)
    # Uncompressed, so that the bytes and the ids made of them are the same with any zlib.
    picture.save(file := io.BytesIO(), "PNG", compress_level=0)
    return file.getvalue()


RED, BLUE = ({"bytes": png(colour), "path": f"{colour}.png"} for colour in ("red", "blue"))
COLOUR = "What colour is the disc?"
COLOURS = ["blue", "red", "green", "None"]
YES_NO = [("Is the disc red?", "Yes"), ("Is the disc blue?", "No")]


def lettered(options, prefix="", letters="ABCD", absent=None):
    padded = [*options, *[absent] * len(letters)]
    return {prefix + letter: option for letter, option in zip(letters, padded, strict=False)}


def mmmu_row(id_, question, options, answer, *images):
    return {
        "id": id_,
        "question": question,
        "options": str(options),
        "explanation": SECRET,
        **lettered(images, "image_", "1234567"),
        "img_type": "['Diagrams']",
        "answer": answer,
        "topic_difficulty": "Easy",
        "question_type": "multiple-choice" if options else "open",
        "subfield": "Colour",
    }


def mmmu():
    def rows(split, subject):
        first = mmmu_row(f"{split}_{subject}_1", f"<image 1> {COLOUR}", COLOURS, "B", RED)
        more = [
            ("Which is blue?", ["<image 1>", "<image 2>"], "B", RED, BLUE),
            ("What is 24 / 7? <image 1>", [], "['24/7', '3.429']", RED),
            ("Which point is marked in <image 1>?", [], "C", RED),
        ]
        rest = [mmmu_row(f"{split}_{subject}_{n}", *row) for n, row in enumerate(more, 2)]
        listed = [first, *rest] if subject == "Art_Theory" else [first]
        return [row | {"answer": "?"} for row in listed] if split == "test" else listed

    return {
        (subject, split): rows(split, subject)
        for subject in SUBJECTS.split()
        for split in ("validation", "dev", "test")
    }


def mmmu_pro():
    def rows(options):
        first = mmmu_row("test_Art_1", f"<image 1> {COLOUR}", options, "B", RED)
        nested = mmmu_row(
            "validation_Math_2", "Which? <image 1>", [["A", "B", "Neither"]], "B", RED
        )
        return [row | {"subject": row["id"].split("_")[1]} for row in (first, nested)]

    ten = [*COLOURS, "pink", "grey", "black", "brown", "gold", "teal"]
    return {
        ("standard (10 options)", "test"): rows(ten),
        ("standard (4 options)", "test"): rows(COLOURS),
    }


def mme():
    pictures = [("color/0001.jpg", RED), ("code_reasoning/0001.png", RED)]
    rows = [
        {
            "question_id": name,
            "image": image,
            "question": f"{question} Please answer yes or no.",
            "answer": answer,
            "category": name.partition("/")[0],
        }
        for name, image in pictures
        for question, answer in YES_NO
    ]
    return {("default", "test"): rows}


def mmbench():
    def rows(split):
        questions = [(7, "It is a toy.", ["blue", "red"]), (8, "nan", ["blue", "red", "green"])]
        return [
            {
                "index": base + k * 1_000_000,
                "question": COLOUR,
                "hint": hint,
                **lettered(options[k:] + options[:k], absent="nan"),
                "answer": "ABCD"[(1 - k) % len(options)],
                "category": "attribute_recognition",
                "image": RED,
                "source": "internet",
                "L2-category": "coarse_perception",
                "comment": SECRET,
                "split": split,
            }
            for k in range(3)
            for base, hint, options in questions
            if k < len(options)
        ]

    hidden = [row | {"answer": "nan"} for row in rows("test")]
    return {
        **{(config, "dev"): rows("dev") for config in ("en", "cn")},
        **{(config, "test"): hidden for config in ("en", "cn")},
        ("cc", "test"): [row | {"hint": None} for row in rows("test")],
    }


def scienceqa():
    def rows(split):
        variants = [(RED, "It is a toy.", "grade2"), (None, "", "grade7"), (RED, "", "grade12")]
        return [
            {
                "image": image,
                "question": COLOUR if split == "test" else "Which colour has blood?",
                "choices": COLOURS[:3],
                "answer": 1,
                "hint": hint,
                "task": "closed choice",
                "grade": grade,
                "subject": "natural science",
                "topic": "physics",
                "category": "Materials",
                "skill": "Compare colours",
                "lecture": SECRET,
                "solution": SECRET,
            }
            for image, hint, grade in variants
        ]

    return {("default", split): rows(split) for split in ("test", "validation", "train")}


def seed_bench():
    kinds = [("11", 3, [RED]), ("12", 9, [RED]), ("v1", 10, [RED] * 8), ("v2", 12, [RED] * 16)]
    rows = [
        {
            "answer": "B",
            **lettered(COLOURS, "choice_", "abcd"),
            "data_id": f"{id_}_1",
            "data_type": "video" if dimension > 9 else "image",
            "question": COLOUR,
            "question_id": id_,
            "question_type_id": dimension,
            "image": images,
        }
        for id_, dimension, images in kinds
    ]
    return {("default", "test"): rows}


def seed_bench_2_plus():
    kinds = [("chart", "pie chart"), ("chart", "tree diagram"), ("map", "road map")]
    rows = [
        {
            "question_id": str(number),
            "question": COLOUR,
            **lettered(["blue", "red", "green", "logo.png"], "choice_"),
            "answer": "B",
            "image": RED,
            "data_id": f"text_rich/{number}.png",
            "question_image_type": category,
            "question_image_subtype": type_,
            "data_source": "SEED-Bench v2 plus",
            "data_type": "Single Image",
        }
        for number, (category, type_) in enumerate(kinds)
    ]
    return {("default", "test"): rows}


def cv_bench():
    kinds = [("2D", "Count", "ADE20K"), *[("2D", "Relation", "COCO")] * 2]
    kinds += [("3D", "Depth", "Omni3D")] * 2
    lead_in = {"2D": " Select from the following choices.", "3D": ""}
    rows = [
        {
            "idx": number,
            "type": type_,
            "task": task,
            "image": RED,
            "question": COLOUR,
            "choices": ["blue", "red"],
            "answer": "(B)",
            "prompt": f"{COLOUR}{lead_in[type_]}\n(A) blue\n(B) red",
            "filename": f"img/{number}.png",
            "source": source,
            "source_filename": f"scene{min(number, 3)}.jpg",
            "target_class": SECRET if source == "COCO" else None,
            "bbox": [[1.0, 2.0, 3.0, 4.0]] if source == "Omni3D" else None,
        }
        for number, (type_, task, source) in enumerate(kinds)
    ]
    return {("default", "test"): rows}


def q_bench2():
    rows = [
        {
            "id": number,
            "image1": RED,
            "image2": BLUE,
            "question": "Is the first image sharper?",
            **lettered(options, "option", "0123", absent="N/A"),
            "question_type": number,
            "question_concern": 3,
            "correct_choice": "B",
        }
        for number, options in enumerate([["Yes", "No"], ["Much", "Not", "A bit", "Unclear"]])
    ]
    hidden = [row | {"correct_choice": ""} for row in rows]
    return {("default", "dev"): rows, ("default", "test"): hidden}


def realworldqa():
    letter = "Please answer directly with only the letter of the correct option and nothing else."
    word = "Please answer directly with a single word or number."
    questions = [
        (f"{COLOUR}\n\nA. blue\nB. red\n{letter}", "B"),
        (f"How many discs are there?\n{word}", "1"),
        (f"Is the disc red?\n{word}", "Yes"),
        (f"{COLOUR}\n{word}", "Red"),
    ]
    rows = [
        {"image": RED, "question": question, "answer": answer, "image_path": f"{number}.webp"}
        for number, (question, answer) in enumerate(questions)
    ]
    return {("default", "test"): rows}


def mmstar():
    questions = [
        (f"{COLOUR}\nOptions: A: blue, or teal, B: red, C: green, D: nan", "image emotion"),
        (f"Hint: Give a letter.\nQuestion: {COLOUR}\nChoices:\n(A) blue\n(B) red", "geometry"),
        (f"{COLOUR}\nOptions: A: None, B: red, C: green, D: blue", "geometry"),
    ]
    rows = [
        {
            "index": number,
            "question": question,
            "image": RED,
            "answer": "B",
            "category": "math" if ability == "geometry" else "coarse perception",
            "l2_category": ability,
            "meta_info": {"source": "MMBench", "split": "val", "image_path": "images/0.jpg"},
        }
        for number, (question, ability) in enumerate(questions)
    ]
    return {("val", "val"): rows}


def mm_vet():
    kinds = [
        (COLOUR, "red<OR> crimson", "rec", RED),
        ("What are the roots?", "-2<AND>7", "ocr,math", RED),
        ("Why is it round?", "It is a ball, and balls must roll.", "rec,know,gen", BLUE),
    ]
    rows = [
        {
            "question_id": f"v1_{number}",
            "image": image,
            "question": question,
            "answer": answer,
            "image_source": SECRET,
            "capability": capability,
        }
        for number, (question, answer, capability, image) in enumerate(kinds)
    ]
    return {("default", "test"): rows}


def mantis_eval():
    questions = [
        ("Which disc is blue?", ["(A) the first", "(B) the second"], "B"),
        ("Is <image> red?", ["Yes", "No"], "(B)"),
        ("Of <image> and <image>, which is red?", ["A: the second", "B: the first"], "B"),
        ("How many discs are there?", [], "2"),
    ]
    rows = [
        {
            "id": f"val_{number}",
            "question_type": "multi-choice" if options else "short-answer",
            "question": question,
            "images": [RED, BLUE],
            "options": options,
            "answer": answer,
            "data_source": "web",
            "category": "difference description",
        }
        for number, (question, options, answer) in enumerate(questions)
    ]
    return {("default", "test"): rows}


def mmt_bench(image=RED):
    def rows(split):
        kinds = [("colour", ""), ("colour", None), ("shape", None)]
        return [
            {
                "index": number,
                "question": COLOUR,
                **lettered(COLOURS[:3], letters="ABCDEFGHI", absent=absent),
                "answer": "B" if split == "VAL" else None,
                "image": image,
                "category": subtask,
                "l2-category": "visual_recognition",
                "split": split,
            }
            for number, (subtask, absent) in enumerate(kinds)
        ]

    return {("default", "val"): rows("VAL"), ("default", "test"): rows("TEST")}


def textvqa():
    people = [["crimson", *["red"] * 7, "Red.", "pink"], ["no"] * 10]
    rows = [
        {
            "question_id": 34600 + number,
            "question": "what colour is the DISC?",
            "image": RED,
            "answers": answers,
            "ocr_tokens": ["STOP", "24"],
            "set_name": "val",
        }
        for number, answers in enumerate(people)
    ]
    hidden = [row | {"answers": [""] * 10} for row in rows]
    return {("default", "validation"): rows, ("default", "test"): hidden}


def gpqa():
    rows = [
        {
            "Question": f"Which orbital is number {number}?\n",
            "Correct Answer": "[Ar] 4s\n",
            **lettered(["None", "2p ", "3d"], "Incorrect Answer ", "123"),
            "Explanation": SECRET,
            "Record ID": f"rec{number}",
            "High-level domain": "Chemistry",
            "Subdomain": "Chemistry (general)",
        }
        for number in range(8)
    ]
    return {(f"gpqa_{name}", "train"): rows for name in ("diamond", "main", "extended")}


def pope():
    asked = [(kind, *pair) for kind in ("adversarial", "random") for pair in YES_NO]
    rows = [
        {
            "id": str(number),
            "question_id": str(number % 2 + 1),
            "question": question,
            "answer": answer.lower(),
            "image_source": "COCO_val2014_000000000001",
            "image": RED,
            "category": category,
        }
        for number, (category, question, answer) in enumerate(asked)
    ]
    return {("default", "test"): rows}


def chartqa():
    answers = ["41.5", "0", "Yes", "Dark red", "[2014, 2016]", "12%"]
    rows = [
        {
            "type": "augmented_test" if number > 3 else "human_test",
            "question": "What is the highest value?",
            "answer": answer,
            "image": RED,
        }
        for number, answer in enumerate(answers)
    ]
    return {("default", "test"): rows}


def docvqa():
    rows = [
        {
            "questionId": str(49153 + number),
            "question": COLOUR,
            "question_types": ["figure/diagram", "layout"],
            "image": RED,
            "docId": 14465,
            "answers": answers,
        }
        for number, answers in enumerate([["Red", "dark red"], ["$1,200.50"], ["Acme Co."]])
    ]
    hidden = [row | {"answers": None, "question_types": None} for row in rows]
    return {("DocVQA", "validation"): rows, ("DocVQA", "test"): hidden}


def ai2d():
    rows = [
        {"question": COLOUR, "options": options, "answer": "1", "image": RED}
        for options in (COLOURS, ["c", "D", "b", "a"], ["1", "2", "0", "3"])
    ]
    return {("default", "test"): rows}


def ocrbench():
    kinds = [
        ("IIIT5K", "Regular Text Recognition", ["CENTRE"]),
        (
            "HME100k",
            "Handwritten Mathematical Expression Recognition",
            ["X = \\frac { 1 } { 2 }\n"],
        ),
    ]
    rows = [
        {
            "dataset": source,
            "question": "what is written in the image?",
            "question_type": type_,
            "answer": answers,
            "image": RED,
        }
        for source, type_, answers in kinds
    ]
    return {("default", "test"): rows}


def mathvista():
    kinds = [
        (f"{COLOUR}\nChoices:\n(A) blue\n(B) red", ["blue", "red"], "red", "text", None),
        ("Which?\nChoices:\n(A) B\n(B) A", ["B", "A"], "A", "text", None),
        ("How wide is it? (Unit: cm)", None, "1.2", "float", 1.0),
        ("Between which years?", None, "[2014, 2016]", "list", None),
    ]
    rows = [
        {
            "pid": str(number),
            "question": asked.partition("?")[0] + "?",
            "image": f"images/{number}.jpg",
            "decoded_image": RED,
            "choices": choices,
            "unit": "cm" if precision else None,
            "precision": precision,
            "answer": answer,
            "question_type": "multi_choice" if choices else "free_form",
            "answer_type": type_,
            "metadata": {"task": "figure question answering", "skills": ["algebra", "logic"]},
            "query": f"Hint: Give the answer at the end.\nQuestion: {asked}",
        }
        for number, (asked, choices, answer, type_, precision) in enumerate(kinds, 1)
    ]
    hidden = [row | {"answer": ""} for row in rows]
    return {("default", "testmini"): rows, ("default", "test"): hidden}


ROWS = {
    "ai2d": ai2d,
    "ccbench": mmbench,
    "chartqa": chartqa,
    "cv-bench": cv_bench,
    "docvqa": docvqa,
    "gpqa": gpqa,
    "mantis-eval": mantis_eval,
    "mathvista": mathvista,
    "mm-vet": mm_vet,
    "mmbench": mmbench,
    "mmbench-cn": mmbench,
    "mme": mme,
    "mmmu": mmmu,
    "mmmu-pro": mmmu_pro,
    "mmstar": mmstar,
    "mmt-bench": mmt_bench,
    "mmt-bench-mi": lambda: mmt_bench([RED, BLUE]),
    "ocrbench": ocrbench,
    "pope": pope,
    "q-bench2": q_bench2,
    "realworldqa": realworldqa,
    "scienceqa": scienceqa,
    "scienceqa-img": scienceqa,
    "seed-bench": seed_bench,
    "seed-bench-2-plus": seed_bench_2_plus,
    "seed-bench-video": seed_bench,
    "textvqa": textvqa,
}
"""For each benchmark, a function that gives its rows by config and split."""


def write_copy(name, folder, *, card=False) -> Path:
    """Writes `folder/name`, for `--data`. With a `card`, `datasets` takes it for the Hub's own."""
    copy = Path(folder, name)
    declared = {}
    for (config, split), rows in ROWS[name]().items():
        place = "data" if config == "default" else config
        file = f"{config}.csv" if name == "gpqa" else f"{place}/{split}-00000-of-00001.parquet"
        (copy / file).parent.mkdir(parents=True, exist_ok=True)
        (write_csv if name == "gpqa" else write_parquet)(rows, copy / file)
        declared.setdefault(config, []).append(f'  - split: {split}\n    path: "{file}"\n')
    if card:
        configs = (
            f'- config_name: "{config}"\n  data_files:\n{"".join(files)}'
            for config, files in declared.items()
        )
        (copy / "README.md").write_text(f"---\nconfigs:\n{''.join(configs)}---\n")
    return copy


def write_csv(rows, path, delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def write_parquet(rows, path):

    table = pa.Table.from_pylist(rows)
    features = datasets.Features.from_arrow_schema(table.schema)
    for column in features:
        values = [row[column] for row in rows]
        if column[:-1] == "image_" or RED in values or BLUE in values:
            features[column] = datasets.Image()
        elif any(isinstance(value, list) and RED in value for value in values):
            features[column] = datasets.List(datasets.Image())
    pq.write_table(pa.Table.from_pylist(rows, features.arrow_schema), path)
