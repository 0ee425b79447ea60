"""The commands that rename, tag, delete and copy stored runs."""

from pathlib import Path

import snellen
from snellen.cli.arguments import Json, Store
from snellen.cli.output import print_result
from snellen.core.options import DEFAULT_STORE


def rename(run: str, name: str, /, *, store: Store = DEFAULT_STORE, json: Json = False) -> int:
    """Give a stored run's model another name. No id changes.

    Example: snellen rename checkpoint-600 final

    Parameters
    ----------
    run
        A run's id, or a model's name for all of its runs.
    name
        The new name.
    """
    return print_result(snellen.rename(run, name, store=store), json)


def tag(run: str, /, *tags: str, store: Store = DEFAULT_STORE, json: Json = False) -> int:
    """Set or remove the tags of stored runs.

    Example: snellen tag final data=v2 lr=1e-4

    Parameters
    ----------
    run
        A run's id, a model's name or a pattern of names.
    tags
        Each KEY=VALUE, or KEY= to remove one.
    """
    return print_result(snellen.tag(run, *tags, store=store), json)


def delete(*runs: str, store: Store = DEFAULT_STORE, json: Json = False) -> int:
    """Delete stored runs. Their calls stay, so running them again costs nothing.

    Example: snellen delete checkpoint-100

    Parameters
    ----------
    runs
        Runs' ids, models' names or patterns of names.
    """
    return print_result(snellen.delete(*runs, store=store), json)


def copy(*runs: str, to: Path, store: Store = DEFAULT_STORE, json: Json = False) -> int:
    """Copy runs, with their calls, into another store.

    Example: snellen copy final --to shared/snellen-runs

    Parameters
    ----------
    runs
        Runs' ids, models' names or patterns of names.
    to
        The other store. It is made if it doesn't exist.
    """
    return print_result(snellen.copy(*runs, to=to, store=store), json)
