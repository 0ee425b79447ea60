"""A data set on the Hugging Face Hub, or the user's local copy of it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from msgspec import Struct

from snellen.core.errors import InputError
from snellen.datasets.row import Table
from snellen.datasets.sources.copies import read_copy
from snellen.datasets.sources.hub_errors import explain
from snellen.datasets.sources.remote import disk_faults

_whole = ContextVar("whole", default=False)


class Hub(Struct, frozen=True):
    ids: tuple[str, ...]
    """Tried in order: data sets move."""
    configs: tuple[str, ...] = ()
    """Read one after the other, as MMMU's subjects are. Empty for the default one."""
    revision: str | None = None


def load_rows(
    hub: Hub, split: str, *, local: Path | None = None, columns: Collection[str] = ()
) -> Table:
    """The split's rows, with the commit that they came from as the table's `revision`.

    `local` is a file or folder to read instead of the Hub. `columns` must all be there.
    """
    if local is None:
        table = _from_hub(hub, split)
    else:
        table = read_copy(local, hub.configs, split, columns)
    table.require(columns)
    return table


@contextmanager
def whole_splits() -> Iterator[None]:
    """Inside, `load_rows` downloads every picture of its split, for later offline runs."""
    token = _whole.set(True)
    try:
        yield
    finally:
        _whole.reset(token)


def _from_hub(hub: Hub, split: str) -> Table:
    from snellen.datasets.sources.hub_split import load_split

    causes = {}
    for id_ in hub.ids:
        try:
            with disk_faults():  # The next id would fill the same disk.
                return load_split(id_, hub.configs, split, hub.revision, whole=_whole.get())
        except InputError:
            raise
        except Exception as error:  # `datasets` passes on those of every library below it.
            causes[id_] = error
    raise InputError("\n".join(explain(id_, error) for id_, error in causes.items()))
