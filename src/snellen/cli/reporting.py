"""The command that writes a report."""

import logging
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from snellen.cli.arguments import DONE, Store
from snellen.core.errors import InputError
from snellen.core.options import DEFAULT_STORE
from snellen.core.wording import count


def report(
    *runs: str,
    output: Annotated[Path, Parameter(name=["--output", "-o"])] = Path("report.html"),
    figures: Path | None = None,
    store: Store = DEFAULT_STORE,
) -> int:
    """Write runs' scores, figures, protocols and items as one HTML file that opens offline.

    Example: snellen report 3fa1 9c07 -o report.html

    Parameters
    ----------
    runs
        The runs' ids, or the start of each (default: every run in the store).
    output
        The file to write (default: report.html).
    figures
        A folder in which to save each figure too, as SVG and PNG.
    """
    from snellen.cli.output import say
    from snellen.core.files import save
    from snellen.running.stored import load_run
    from snellen.store.runs import list_heads
    from snellen.web.report.page import build_report

    if output.is_dir():
        raise InputError(f"{output} is a folder. Name a file, such as {output / 'report.html'}.")
    if figures and figures.is_file():
        raise InputError(f"{figures} is a file, and --figures takes a folder")
    names = runs or [head.id for head in list_heads(store, logging.getLogger("snellen").warning)]
    # With no name at all, `load_run` says that the store is empty.
    loaded = [load_run(store, name) for name in names] or [load_run(store, None)]
    built = build_report(loaded, store, figures=figures is not None)
    page = built.page.encode()
    save(output, page)
    say(f"Wrote {output} ({len(page) / 1e6:.1f} MB)")
    if figures:
        for name, data in built.figures.items():
            save(figures / name, data)
        say(f"Wrote {count(len(built.figures) // 2, 'figure')} to {figures}, as SVG and PNG")
    return DONE
