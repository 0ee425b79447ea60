"""OmniDocBench: pages are turned into Markdown, which the authors' evaluator then scores."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec.structs import replace

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import Wanted
from snellen.core.errors import InputError
from snellen.core.item import Case, Dataset, Item
from snellen.datasets.cases import collect
from snellen.datasets.cells import as_text
from snellen.datasets.row import BadRow, Row
from snellen.datasets.sources.copies import read_copy
from snellen.datasets.sources.data_files import DataFiles, HubFiles, LocalFiles
from snellen.datasets.sources.hub_errors import explain

_HUB = "OpenDataLab/OmniDocBench"
_ON_THE_HUB = "v1.6"
_ANNOTATIONS = "OmniDocBench.json"


def load(wanted: Wanted) -> Dataset:
    """Read the authors' file with its folder of pictures, or the peers' table with base64."""
    if wanted.data:
        files: DataFiles = LocalFiles(wanted.data)
        path = wanted.data / _ANNOTATIONS if (wanted.data / _ANNOTATIONS).is_file() else wanted.data
    else:
        path = _download(wanted.split or _ON_THE_HUB)
        files = HubFiles(_HUB, path.parent.name)
    table = read_copy(path, (), "train", ())
    if not wanted.data:
        table = replace(table, revision=path.parent.name)
    table.require([table.column("page_info", "answer") or "page_info"])
    return collect(table, partial(_to_case, files), source=str(wanted.data or _HUB), strict=False)


def _download(version: str) -> Path:
    """Return the annotations in the Hub's cache, whose folder is named after the commit."""
    from huggingface_hub import hf_hub_download

    if version != _ON_THE_HUB:
        raise InputError(f"{_HUB} holds {_ON_THE_HUB}. Pass a copy of {version} with --data.")
    try:
        return Path(hf_hub_download(_HUB, _ANNOTATIONS, repo_type="dataset"))
    except Exception as error:  # The Hub's client passes on those of its HTTP library.
        raise InputError(explain(_HUB, error)) from None


def _to_case(files: DataFiles, row: Row) -> Case:
    page = _page_info(row)
    name, attributes = as_text(page["image_path"]), page.get("page_attribute")
    attributes = attributes if isinstance(attributes, dict) else {}
    groups = {key: as_text(attributes.get(key)) for key in ("data_source", "language", "layout")}
    item = Item(
        id=PurePosixPath(name.replace("\\", "/")).name,
        question="Convert this page to Markdown.",
        images=row.images("image") or (files.image(f"images/{name}", name),),
        groups=fields.groups(row, **groups),
    )
    return Case(item=item, kind="text")


def _page_info(row: Row) -> dict[str, Any]:
    page = row.value("page_info")
    if page is None:
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            page = json.loads(row.text("answer"))["page_info"]
    if not (isinstance(page, dict) and page.get("image_path")):
        raise BadRow("it has no page_info with an image_path")
    return page


def write_submission(answers: Sequence[tuple[Case, str]]) -> dict[str, str]:
    """The evaluator reads a folder with one file a page, named after its picture."""
    return {f"{PurePosixPath(case.item.id).stem}.md": text for case, text in answers}
