"""The Python interface, which `snellen` exports."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from snellen.analysis import compare as comparing
from snellen.core.errors import InputError
from snellen.core.options import DEFAULT_STORE, from_keywords
from snellen.parsing import shared
from snellen.results.run import Run
from snellen.running.evaluate import BenchmarkName, evaluate, expand, prepare
from snellen.running.models import ModelWithId
from snellen.running.stored import load_run


def run(
    benchmark: BenchmarkName,
    model: Any,
    *,
    processor: Any = None,
    id: str | None = None,
    **options: Any,
) -> Run:
    """Evaluate one model on one benchmark or data file.

    `model` is `"PROVIDER:NAME"`, a callable `(prompt, images) -> str`, or a loaded transformers
    model with its `processor`. `id` vouches that a callable is the same as in earlier runs of
    that id, whose replies are then reused. The options are the flags of `snellen run`, and
    `scorer` may be a function `(answer, gold) -> float`.

    >>> run("eyechart", lambda prompt, images: "A", limit=40).value
    25.0
    """
    chosen, execution = from_keywords(options)
    if isinstance(benchmark, list | tuple) or expand([benchmark])[1]:
        raise InputError("snellen.run takes one benchmark: call it for each, or use `snellen run`")
    given = model if processor is None else (model, processor)
    return evaluate(prepare([benchmark], [ModelWithId(given, id)], chosen, execution)).runs[0]


def load(run_id: str | None = None, *, store: str | os.PathLike[str] = DEFAULT_STORE) -> Run:
    """A stored run, by its id or the start of it. With no id, the newest."""
    return load_run(Path(store), run_id)


def compare(
    *runs: Run | str,
    vary: str | Sequence[str] = (),
    store: str | os.PathLike[str] = DEFAULT_STORE,
) -> comparing.Comparison:
    """Paired differences and a leaderboard, of runs or their ids.

    Unlike protocols raise `InputError`, unless `vary` names the fields that differ.
    """
    loaded = [each if isinstance(each, Run) else load(each, store=store) for each in runs]
    return comparing.compare(loaded, [vary] if isinstance(vary, str) else vary)


def read_choice(reply: str | None, options: Sequence[str] | Mapping[str, str]) -> str | None:
    """The capital letter of the option that a reply commits to, or None.

    >>> read_choice("It must be the **dog**.", ["cat", "dog"])
    'B'
    """
    texts = options.values() if isinstance(options, Mapping) else options
    return shared.read(reply or "", "choice", [str(text) for text in texts]).answer
