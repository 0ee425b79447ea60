"""A folder of class folders as a benchmark."""

from pathlib import Path

from snellen.benchmarks.benchmark import Benchmark, Wanted
from snellen.core.errors import InputError
from snellen.core.item import Dataset
from snellen.datasets.own.class_folders import has_class_folders, read_class_folders
from snellen.datasets.own.table import load_table

_DATA_FILES = (".csv", ".json", ".jsonl", ".parquet", ".toml", ".tsv", ".xlsx")


def class_benchmark(folder: Path, name: str) -> Benchmark | None:
    """Return None for any other folder."""

    def load(wanted: Wanted) -> Dataset:
        path = wanted.data or folder
        if not (path.is_dir() and has_class_folders(path)):
            raise InputError(f"{path}: it must hold a folder of pictures for each class")
        files = sorted(each for each in path.glob("[!.]*") if each.suffix.lower() in _DATA_FILES)
        if files and not wanted.kind:
            raise InputError(
                f"{path} is a folder: name the data file in it, such as {files[0]}. "
                "If its folders are classes, pass --kind class."
            )
        return load_table(read_class_folders(path), kind=wanted.kind or "class")

    return Benchmark(name=name, load=load) if has_class_folders(folder) else None
