"""A built-in benchmark's name is tested only in its own files."""

import ast
from pathlib import Path

import pytest

import snellen
from snellen.benchmarks.builtin.eyechart.canvas import SIDE
from snellen.benchmarks.builtin.eyechart.plan import POSITIONS
from snellen.benchmarks.catalogue import benchmark_names, find_benchmark

SOURCE = Path(snellen.__file__).parent
BUILT_IN = "snellen.benchmarks.builtin"
# These may list names, but not test them: members of a preset, and rules named after one.
LISTS = ("experiments/variants.py", "parsing/", "scoring/scorers/")
# These read a benchmark's own file format, and so may name it and import its modules.
FORMATS = ("interchange/readers/", "web/annotate/")


def names_in(node):
    names = benchmark_names()
    constants = (each for each in ast.walk(node) if isinstance(each, ast.Constant))
    return [each.value for each in constants if str(each.value).removesuffix(":") in names]


def is_test(node):
    method = isinstance(node, ast.Call) and getattr(node.func, "attr", "")
    return isinstance(node, ast.Compare | ast.MatchValue) or method in ("startswith", "endswith")


def faults(path, code):
    tree = ast.parse(code)
    if not path.startswith(LISTS + FORMATS):
        yield from names_in(tree)
    for node in ast.walk(tree):
        if is_test(node):
            yield from names_in(node)
        imported = isinstance(node, ast.ImportFrom) and (node.module or "").startswith(BUILT_IN)
        if imported and not path.startswith(FORMATS):
            yield node.module


def test_no_other_file_names_or_imports_a_built_in_benchmark():
    paths = (path.relative_to(SOURCE).as_posix() for path in SOURCE.rglob("*.py"))
    found = [
        (path, fault)
        for path in paths
        if not path.startswith("benchmarks/builtin/")
        for fault in faults(path, (SOURCE / path).read_text(encoding="utf-8"))
    ]
    assert found == []


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("analysis/new.py", 'WRITERS = {"docvqa": write}'),
        ("running/new.py", 'name.startswith("eyechart:")'),
        ("views/new.py", f"from {BUILT_IN}.eyechart import draw"),
        ("scoring/scorers/new.py", 'run.benchmark in ("mme", "pope")'),
    ],
)
def test_the_check_finds_each_way_of_testing_a_name(path, code):
    assert list(faults(path, code))


def test_eyechart_declares_the_size_and_positions_that_it_draws():
    declared = find_benchmark("eyechart").sections.acuity
    assert declared.side == SIDE
    assert [position for row in declared.positions for position in row] == list(POSITIONS)
