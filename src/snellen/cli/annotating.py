"""`snellen annotate`."""

import logging
from pathlib import Path

from snellen.cli.arguments import DONE, Store
from snellen.cli.viewing import Host, NoBrowser, Port
from snellen.core.errors import InputError
from snellen.core.options import DEFAULT_STORE, Execution, Options
from snellen.core.wording import count


def annotate(
    folder: Path,
    /,
    *,
    output: Path | None = None,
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
    draft
        A model that proposes questions for you to accept, edit or reject.
    seed
        The seed that orders a draft's options (default: 0).
    max_tokens
        The token limit of the drafting model's replies.
    budget
        Stop drafting before it costs more than this many US dollars.
    """
    from snellen.running.config import read_config
    from snellen.running.models import to_model
    from snellen.web.annotate.app import annotator_app
    from snellen.web.annotate.drafter import Drafter
    from snellen.web.annotate.work import Work
    from snellen.web.server import serve

    Options(seed=seed, max_tokens=max_tokens)  # Checks them as `run` does.
    execution, drafter = Execution(store=store, budget=budget), None
    if draft is not None:
        drafter = Drafter(to_model(draft, execution, read_config()), execution, seed, max_tokens)
    elif budget is not None:
        raise InputError("--budget limits what drafts cost: name a model with --draft")
    elif seed or max_tokens:
        logging.getLogger("snellen").warning(
            "--seed and --max-tokens have no effect without --draft"
        )
    work, log = Work(folder, output), logging.getLogger("snellen")
    for notice in work.notices:
        log.warning("%s", notice)
    log.info("%s in %s.", count(len(work.folder.paths), "picture"), folder)
    log.info("Every change is saved. Run the benchmark with: %s", work.command)
    serve(annotator_app(work, drafter, host), host, port, browser=not no_browser)
    return DONE
