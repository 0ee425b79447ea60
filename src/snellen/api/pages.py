"""The functions that serve a page until they are interrupted."""

import logging
from pathlib import Path

from snellen.api.inputs import PathName
from snellen.core.errors import InputError
from snellen.core.options import DEFAULT_STORE, Execution, Options
from snellen.core.wording import count
from snellen.running.config import read_config
from snellen.running.models import to_model
from snellen.web.annotate.app import annotator_app
from snellen.web.annotate.drafter import Drafter
from snellen.web.annotate.work import Work
from snellen.web.server import LOOPBACK, serve
from snellen.web.viewer.app import viewer_app

log = logging.getLogger("snellen")


def view(
    *,
    store: PathName = DEFAULT_STORE,
    host: str = LOOPBACK,
    port: int = 7620,
    no_browser: bool = False,
) -> None:
    """Serve the page that browses runs and their items, as `snellen view` does."""
    store = Path(store)
    if store.exists() and not store.is_dir():
        raise InputError(f"--store {store}: that is a file, and a store is a folder")
    serve(viewer_app(store, host), host, port, browser=not no_browser)


def annotate(
    folder: PathName,
    *,
    output: PathName | None = None,
    kind: str | None = None,
    draft: str | None = None,
    seed: int = 0,
    max_tokens: int | None = None,
    budget: float | None = None,
    store: PathName = DEFAULT_STORE,
    host: str = LOOPBACK,
    port: int = 7621,
    no_browser: bool = False,
) -> None:
    """Serve the page that turns pictures into a benchmark, as `snellen annotate` does."""
    Options(seed=seed, max_tokens=max_tokens)  # Checks them as `run` does.
    execution, drafter = Execution(store=Path(store), budget=budget), None
    if draft is not None:
        drafter = Drafter(to_model(draft, execution, read_config()), execution, seed, max_tokens)
    elif budget is not None:
        raise InputError("--budget limits what drafts cost: name a model with --draft")
    elif seed or max_tokens:
        log.warning("--seed and --max-tokens have no effect without --draft")
    work = Work(Path(folder), None if output is None else Path(output), kind)
    if drafter and work.kind:
        raise InputError(f"--draft proposes questions, and {work.data_file} is for {work.kind}")
    if orphans := work.orphans:
        lost = count(len(orphans), "entry has", "entries have")
        log.warning(
            "%s no picture, such as one of %s. The page lists them.", lost, orphans[0].image
        )
    for notice in work.notices:
        log.warning("%s", notice)
    log.info("%s in %s.", count(len(work.folder.paths), "picture"), folder)
    log.info("Every change is saved. Run the benchmark with: %s", work.command)
    serve(annotator_app(work, drafter, host), host, port, browser=not no_browser)
