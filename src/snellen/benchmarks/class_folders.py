"""A folder of class folders as a benchmark."""

from pathlib import Path

from snellen.benchmarks.benchmark import Benchmark, Wanted
from snellen.core.errors import InputError
from snellen.core.item import Dataset
from snellen.datasets.own.class_folders import has_class_folders, read_class_folders
from snellen.datasets.own.table import load_table


def class_benchmark(folder: Path, name: str) -> Benchmark | None:
    """Return None for any other folder."""

    def load(wanted: Wanted) -> Dataset:
        path = wanted.data or folder
        if not (path.is_dir() and has_class_folders(path)):
            raise InputError(f"{path}: it must hold a folder of pictures for each class")
        return load_table(read_class_folders(path), kind=wanted.kind or "class")

    return Benchmark(name=name, load=load) if has_class_folders(folder) else None
