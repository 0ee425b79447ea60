"""One split of a Hub data set, from the files of that split alone.

`datasets` says which files those are. Parquet files are then read in place. It converts the rest.
"""

import logging
import re
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import datasets  # From version 4 on, it refuses to run a data set's own code.
import msgspec
import pyarrow as pa
from huggingface_hub import HfApi, errors
from msgspec import Struct

from snellen.core.errors import InputError
from snellen.core.hashing import digest
from snellen.datasets.formats.arrow import (
    ParquetSource,
    from_arrow,
    numbered_rows,
    parquet_cells,
    readable,
)
from snellen.datasets.formats.tables import join
from snellen.datasets.row import Table
from snellen.datasets.sources import hub_files, remote
from snellen.datasets.sources.hub_files import HubFile, cache_folder

_COMMIT = re.compile(r"[0-9a-f]{40}")
_PLAIN_PARQUET = ("columns", "filters")
"""Settings of a data set's card that change which cells its Parquet files give."""


class Part(Struct, frozen=True):
    """One config's split at one commit."""

    id: str
    config: str | None
    split: str
    commit: str

    @property
    def name(self) -> str:
        return " ".join(filter(None, (Path(self.id).name, self.config, self.split)))

    @property
    def origin(self) -> Path:
        return Path(self.id, "data").absolute()

    @property
    def converted(self) -> Path:
        return cache_folder(self.id) / f"converted-{digest(self)[:32]}"


class PartFiles(Struct, frozen=True):
    """A part's files. It is kept in the cache, where a run without a network finds it."""

    part: Part
    files: tuple[HubFile, ...] = ()
    """Parquet files to read in place. Without any, the part is converted."""
    shape: dict[str, Any] | None = None
    """The columns and their types, if the data set's card states them."""


def load_split(
    id_: str, configs: Sequence[str], split: str, revision: str | None, *, whole: bool
) -> Table:
    """Load a split. With `whole`, download all images now; otherwise each on first use."""
    commit = None if Path(id_).is_dir() else _commit(id_, revision)
    names: list[str | None] = [*configs] or [None]
    found = [_find(id_, config, split, revision, commit) for config in names]
    listings = [each for each in found if isinstance(each, PartFiles)]
    sources = _open_in_place(f"{id_} {split}", listings, whole=whole)
    tables = [_read(each, sources) if isinstance(each, PartFiles) else each for each in found]
    for listing in listings if commit else ():
        _cache_listing(listing, revision)
    return join(id_, tables)


def _commit(id_: str, revision: str | None) -> str | None:
    """Return the revision's current commit, or None if the Hub can't be reached."""
    if remote.is_offline():
        return None
    try:
        return HfApi().dataset_info(id_, revision=revision, timeout=30).sha
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
        raise
    except Exception as error:  # The Hub's client passes on those of its HTTP library.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        logging.getLogger("snellen").warning(
            "%s: the Hub didn't answer (%s), so the cache is used", id_, cause
        )
        return None


def _find(
    id_: str, config: str | None, split: str, revision: str | None, commit: str | None
) -> PartFiles | Table:
    """Return the split's files, or its table if `datasets` has already prepared it."""
    if listing := _cached_listing(id_, config, split, commit or revision):
        return listing
    if commit is None:
        return _without_hub(id_, config, split, revision)
    part = Part(id_, config, split, commit)
    builder = _builder(id_, config, commit)
    if Path(builder.cache_dir, "dataset_info.json").is_file():
        return _prepared(builder, part)
    _check_split(id_, split, builder.config.data_files)
    if builder.info.builder_name != "parquet" or any(
        getattr(builder.config, setting, None) for setting in _PLAIN_PARQUET
    ):
        return PartFiles(part)
    files = hub_files.describe(id_, commit, builder.config.data_files[split])
    features = builder.info.features
    return PartFiles(part, files or (), features and hub_files.shape(features.arrow_schema))


def _open_in_place(
    name: str, listings: Sequence[PartFiles], *, whole: bool
) -> dict[Part, list[ParquetSource]]:
    """Open the Parquet files of each part whose columns need no type cast."""
    opened = [
        [hub_files.open_file(each.part.id, each.part.commit, file) for file in each.files]
        for each in listings
    ]
    shapes = hub_files.shapes_of(name, list(chain(*opened)))
    usable = {
        listing.part: sources
        for listing, sources in zip(listings, opened, strict=True)
        if sources
        and all(shapes[each] == (listing.shape or shapes[sources[0]]) for each in sources)
    }
    hub_files.download(list(chain(*usable.values())), pictures=whole)
    return usable


def _read(listing: PartFiles, in_place: dict[Part, list[ParquetSource]]) -> Table:
    part = listing.part
    if part not in in_place:
        return _converted(part)
    sources = in_place[part]
    with readable(part.name):
        columns = tuple(listing.shape or sources[0].open().schema_arrow.names)
        rows = tuple(numbered_rows(chain(*map(parquet_cells, sources)), part.name, part.origin))
    return Table(part.name, columns, rows, part.commit)


def _converted(part: Part) -> Table:
    if not (part.converted / "dataset_info.json").is_file():
        builder = _builder(part.id, part.config, part.commit)
        urls = builder.config.data_files[part.split]
        if files := hub_files.describe(part.id, part.commit, urls):
            remote.announce(part.id, sum(file.size for file in files), "data", part.converted)
        builder.config.data_files = type(builder.config.data_files)({part.split: urls})
        builder.info.splits = builder.info.size_in_bytes = None  # They count every split.
        # In the usual place, `datasets` would later take this one split for all of them.
        builder.download_and_prepare(str(part.converted), verification_mode="no_checks")
    shards = sorted(part.converted.glob("*.arrow"))
    tables = [pa.ipc.open_stream(pa.memory_map(str(shard))).read_all() for shard in shards]
    return from_arrow(pa.concat_tables(tables), part.name, part.origin, part.commit)


def _without_hub(id_: str, config: str | None, split: str, revision: str | None) -> Table:
    """Load a local folder, or a config that `datasets` has fully prepared."""
    was_offline, datasets.config.HF_HUB_OFFLINE = datasets.config.HF_HUB_OFFLINE, True
    pinned = revision and _COMMIT.fullmatch(revision)
    try:
        builder = _builder(id_, config, revision)
        held = Path(builder.cache_dir).name
    except ConnectionError:
        parts = (each.part for each in map(_decode, cache_folder(id_).glob("*.json")) if each)
        held = next((p.commit for p in parts if (p.config, p.split) == (config, split)), "")
        if not (pinned and held):
            raise
    finally:
        datasets.config.HF_HUB_OFFLINE = was_offline
    if pinned and held != revision:
        raise InputError(
            f"{id_}: the Hub can't be reached, and the cache holds revision {held}, not "
            f"{revision}. Run `snellen fetch` on a machine with a network."
        )
    return _prepared(builder, Part(id_, config, split, held))


def _prepared(builder: Any, part: Part) -> Table:
    builder.download_and_prepare()
    _check_split(part.id, part.split, builder.info.splits)
    table = builder.as_dataset(split=part.split).data.table
    return from_arrow(table, part.name, part.origin, part.commit)


def _builder(id_: str, config: str | None, revision: str | None) -> Any:
    load = partial(datasets.load_dataset_builder, id_, config, revision=revision)
    builder = load()
    if builder.info.builder_name == "csv":  # By default pandas reads "None" and "NA" as empty.
        return load(keep_default_na=False, na_values=[""])
    return builder


def _check_split(id_: str, split: str, splits: Sequence[str]) -> None:
    if split not in splits:
        raise InputError(f'{id_} has no split "{split}". It has: {", ".join(map(str, splits))}.')


def _listing_path(id_: str, config: str | None, split: str, revision: str | None) -> Path:
    return cache_folder(id_) / f"{digest(config, split, revision or 'main')[:32]}.json"


def _cached_listing(
    id_: str, config: str | None, split: str, revision: str | None
) -> PartFiles | None:
    return _decode(_listing_path(id_, config, split, revision))


def _decode(path: Path) -> PartFiles | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=PartFiles)
    except (OSError, msgspec.DecodeError):
        return None


def _cache_listing(listing: PartFiles, revision: str | None) -> None:
    part = listing.part
    for name in (part.commit, revision):
        if _cached_listing(part.id, part.config, part.split, name) != listing:
            path = _listing_path(part.id, part.config, part.split, name)
            remote.write_cached(path, msgspec.json.encode(listing))
