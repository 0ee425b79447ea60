"""The commands that serve a page."""

import gc
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import snellen
from snellen.cli.arguments import DONE, Store
from snellen.core.options import DEFAULT_STORE

Host = Annotated[
    str,
    Parameter(help="The address to listen on (default: 127.0.0.1). There is no password."),
]
Port = Annotated[int, Parameter(help="0 takes any free port.", show_default=True)]
NoBrowser = Annotated[bool, Parameter(help="Only print the address.")]


def view(
    *,
    store: Store = DEFAULT_STORE,
    host: Host = "127.0.0.1",
    port: Port = 7620,
    no_browser: NoBrowser = False,
) -> int:
    """Browse runs and their items, and label replies, in a browser.

    Example: snellen view --store snellen-runs
    """
    gc.set_threshold(200_000)  # By default, collecting takes most of the time of opening a run.
    snellen.view(store=store, host=host, port=port, no_browser=no_browser)
    return DONE


def annotate(
    folder: Path,
    /,
    *,
    output: Path | None = None,
    kind: str | None = None,
    draft: str | None = None,
    seed: int = 0,
    max_tokens: int | None = None,
    budget: float | None = None,
    store: Store = DEFAULT_STORE,
    host: Host = "127.0.0.1",
    port: Port = 7621,
    no_browser: NoBrowser = False,
) -> int:
    """Turn a folder of pictures into a benchmark, in a browser.

    Example: snellen annotate photos --draft openai:gpt-4o

    Parameters
    ----------
    folder
        The pictures, in any subfolders.
    output
        The data file to write (default: benchmark.json in the folder).
    kind
        Give every picture a label: class, set (tags), fields or transcript.
    draft
        A model that proposes questions for you to accept, edit or reject.
    seed
        The seed that orders a draft's options (default: 0).
    max_tokens
        The token limit of the drafting model's replies.
    budget
        Stop drafting before it costs more than this many US dollars.
    """
    snellen.annotate(
        folder,
        output=output,
        kind=kind,
        draft=draft,
        seed=seed,
        max_tokens=max_tokens,
        budget=budget,
        store=store,
        host=host,
        port=port,
        no_browser=no_browser,
    )
    return DONE
