"""`snellen view`, and the flags of every command that serves a page."""

import gc
from typing import Annotated

from cyclopts import Parameter

from snellen.cli.arguments import DONE, Store
from snellen.core.errors import InputError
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
    from snellen.web.server import serve
    from snellen.web.viewer.app import viewer_app

    if store.exists() and not store.is_dir():
        raise InputError(f"--store {store}: that is a file, and a store is a folder")
    gc.set_threshold(200_000)  # By default, collecting takes most of the time of opening a run.
    serve(viewer_app(store, host), host, port, browser=not no_browser)
    return DONE
