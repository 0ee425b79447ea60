"""The files of one split on the Hub, which are downloaded only as far as they are read."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

from snellen.core.errors import InputError
from snellen.core.hashing import digest
from snellen.core.wording import count
from snellen.datasets.formats.arrow import (
    LocalParquet,
    ParquetSource,
    open_parquet,
    picture_leaves,
    readable,
)
from snellen.datasets.sources import remote
from snellen.datasets.sources.hub_errors import explain
from snellen.datasets.sources.packed import SourceFile, local_file
from snellen.datasets.sources.remote import RemoteFile, Span


class HubFile(Struct, frozen=True):
    path: str
    size: int
    content: str
    """The Hub's hash of it, so that a new commit downloads only the files that changed."""


def cache_folder(id_: str) -> Path:
    import datasets

    return Path(datasets.config.HF_DATASETS_CACHE).expanduser() / "snellen" / id_


def describe(id_: str, commit: str, urls: Sequence[str]) -> tuple[HubFile, ...] | None:
    """Look up the files' sizes and hashes. Return None if a URL is outside the repository."""
    from huggingface_hub import HfApi

    prefix = f"hf://datasets/{id_}@{commit}/"
    if not all(url.startswith(prefix) for url in urls):
        return None
    paths = [url.removeprefix(prefix) for url in urls]
    tree = partial(HfApi().list_repo_tree, id_, revision=commit, repo_type="dataset")
    folders = {path.rpartition("/")[0] for path in paths}
    entries: dict[str, Any] = {each.path: each for at in folders for each in tree(at or None)}
    return tuple(HubFile(path, entries[path].size, entries[path].blob_id) for path in paths)


def open_file(id_: str, commit: str, file: HubFile) -> ParquetSource:
    """Open the file in the Hub's cache if it is there, or else for ranged downloads."""
    from huggingface_hub import try_to_load_from_cache

    whole = try_to_load_from_cache(id_, file.path, revision=commit, repo_type="dataset")
    if isinstance(whole, str):
        return LocalParquet.at(Path(whole))
    get = partial(_get, id_, commit, file.path)
    return RemoteParquet(RemoteFile(id_, file.size, cache_folder(id_) / digest(file)[:32], get))


def repository_files(id_: str, commit: str) -> list[SourceFile]:
    """Return every file of the repository. Those in the Hub's cache are read from there."""
    from huggingface_hub import try_to_load_from_cache

    def opened(file: HubFile) -> SourceFile:
        key = digest(file)[:32]
        whole = try_to_load_from_cache(id_, file.path, revision=commit, repo_type="dataset")
        if isinstance(whole, str):
            return replace(local_file(file.path, Path(whole)), key=key)
        ranged = RemoteFile(id_, file.size, folder / key, partial(_get, id_, commit, file.path))
        return SourceFile(file.path, file.size, key, ranged.read_uncached)

    folder = cache_folder(id_)
    return list(map(opened, _whole_tree(id_, commit)))


def _whole_tree(id_: str, commit: str) -> list[HubFile]:
    from huggingface_hub import HfApi
    from huggingface_hub.hf_api import RepoFile

    cached = cache_folder(id_) / "trees" / f"{commit}.json"
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(cached.read_bytes(), type=list[HubFile])
    if remote.is_offline():
        raise InputError(
            f"{id_}: the cache lacks its files, and HF_HUB_OFFLINE is set. "
            "Run `snellen fetch` where there is a network."
        )
    try:
        tree = HfApi().list_repo_tree(id_, recursive=True, revision=commit, repo_type="dataset")
        files = [HubFile(f.path, f.size, f.blob_id) for f in tree if isinstance(f, RepoFile)]
    except Exception as error:  # The Hub's client passes on those of its HTTP library.
        raise InputError(explain(id_, error)) from None
    remote.write_cached(cached, msgspec.json.encode(files))
    return files


class RemoteParquet:
    def __init__(self, file: RemoteFile) -> None:
        self.file = file
        self._downloaded_groups: set[int] = set()

    @cached_property
    def _metadata(self) -> Any:
        return open_parquet(self.file.open()).metadata

    def open(self) -> Any:
        return open_parquet(self.file.open(), self._metadata)

    def require(self, group: int) -> None:
        if group not in self._downloaded_groups:
            spans = list(self._spans(group).values())
            if self.file.missing(spans):
                self.file.require(spans)
            self._downloaded_groups.add(group)

    def text_spans(self) -> list[Span]:
        """Return the byte ranges of all columns but the images."""
        file, spans = self.open(), []
        for group in range(file.num_row_groups):
            pictures = picture_leaves(file, group)
            spans += [span for name, span in self._spans(group).items() if name not in pictures]
        return spans

    def _spans(self, group: int) -> dict[str, Span]:
        metadata, spans = self._metadata.row_group(group), {}
        for leaf in map(metadata.column, range(metadata.num_columns)):
            start = min(
                filter(None, (leaf.dictionary_page_offset, leaf.data_page_offset)), default=0
            )
            spans[leaf.path_in_schema] = start, start + leaf.total_compressed_size
        return spans


def shapes_of(name: str, sources: Sequence[ParquetSource]) -> dict[ParquetSource, Any]:
    """Reads each file's footer. Before the first download, it logs their total size."""
    files = [source.file for source in sources if isinstance(source, RemoteParquet)]
    unseen = any(file.missing([(file.size - 1, file.size)]) for file in files)
    if unseen and not remote.is_offline():
        size = remote.size_text(sum(file.size for file in files))
        logging.getLogger("snellen").info(
            "%s: %s in %s on the Hub", name, size, count(len(files), "file")
        )
    with readable(name):
        shapes = remote.in_parallel(lambda source: shape(source.open().schema_arrow), sources)
    return dict(zip(sources, shapes, strict=True))


def download(sources: Sequence[ParquetSource], *, pictures: bool) -> None:
    ranged = [source for source in sources if isinstance(source, RemoteParquet)]
    if pictures:
        remote.download({each.file: [(0, each.file.size)] for each in ranged}, "data")
    else:
        remote.download({each.file: each.text_spans() for each in ranged}, "text")


def shape(kind: Any) -> Any:
    """Simplify an Arrow type or schema, so that types with the same Python values are equal."""
    if isinstance(kind, pa.Schema) or pa.types.is_struct(kind):
        return {field.name: shape(field.type) for field in kind}
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return [shape(kind.value_type)]
    return "integer" if pa.types.is_integer(kind) else str(kind).removeprefix("large_")


def _get(id_: str, commit: str, path: str, span: Span) -> bytes:
    from huggingface_hub import constants, hf_hub_url
    from huggingface_hub.utils import (  # type: ignore[attr-defined]
        build_hf_headers,
        hf_raise_for_status,
        http_backoff,
    )

    if remote.is_offline():
        raise InputError(
            f"{id_}: the cache lacks a part of {path}, and HF_HUB_OFFLINE is set. "
            "Run `snellen fetch` where there is a network."
        )
    url = hf_hub_url(id_, path, repo_type="dataset", revision=commit)
    headers = build_hf_headers() | {"Range": f"bytes={span[0]}-{span[1] - 1}"}
    try:
        seconds = constants.HF_HUB_DOWNLOAD_TIMEOUT
        response = http_backoff("GET", url, headers=headers, timeout=seconds)
        hf_raise_for_status(response)
    except Exception as error:  # The Hub's client passes on those of its HTTP library.
        raise InputError(explain(id_, error)) from None
    return response.content
