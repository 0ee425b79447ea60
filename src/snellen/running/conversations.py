"""A stored run's requests, made again. The store holds their keys, and images only by name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from snellen.asking.requests import preamble, requests
from snellen.benchmarks.catalogue import built_in_of, find_benchmark
from snellen.core.call import Request
from snellen.core.errors import InputError
from snellen.core.image import Image
from snellen.core.item import Case
from snellen.core.result import Result, RunHead
from snellen.planning.plan import Planner
from snellen.running.editing import with_edits
from snellen.running.originals import by_name
from snellen.store.pictures import find_picture


def conversations(
    head: RunHead, attempts: Sequence[tuple[Result, int]], store: Path, data: Path | None
) -> list[Request]:
    """For each result and repeat, the very request that was sent, as its key shows."""
    stored = [image for result, _ in attempts for image in result.case.item.all_media]
    pictures = (each for each in stored if isinstance(each, Image))
    own_files = (find_picture(store, each) or by_name(each) for each in pictures)
    found: dict[str, Any] = {each.digest: each for each in own_files if each}
    examples: list[Case] = []
    if head.protocol.shots or any(image.digest not in found for image in stored):
        cases, examples = _loaded(head, data)
        found |= {each.digest: each for case in cases for each in case.item.all_media}
    before, made = preamble(head.protocol, examples, head.box, head.model.accepts), []
    for result, repeat in attempts:
        item = result.case.item
        lost = [each for each in item.all_media if each.digest not in found]
        if lost:
            raise InputError(
                f"item {item.id}: the {lost[0].tag} {lost[0].name} has changed or is gone. "
                "Pass the data of the run with --data."
            )
        item = replace(
            item,
            images=tuple(found[each.digest] for each in item.images),
            media=tuple(found[each.digest] for each in item.media),
        )
        request = requests(item, head.protocol, before, accepts=head.model.accepts)[repeat]
        if head.protocol.editor:
            request = with_edits(request, head.protocol, store, {})
        if request.key(head.model.id) != result.attempts[repeat].key:
            raise InputError(
                f"item {item.id}: its conversation can't be made again, since the examples or "
                "Snellen's way of asking have changed. Check --data, or make the run anew."
            )
        made.append(request)
    return made


def _loaded(head: RunHead, data: Path | None) -> tuple[list[Case], list[Case]]:
    protocol = head.protocol
    source = Path(protocol.data.source)
    data = data or (source if source.exists() else None)
    if benchmark := built_in_of(protocol):
        return Planner(benchmark).cases_again(protocol, data)
    if Path(protocol.data.mapping).is_file() and not (data and data.suffix == ".toml"):
        return Planner(find_benchmark(protocol.data.mapping)).cases_again(protocol, data)
    if data is None:
        raise InputError(
            f"the images of the run {head.id} must be read from {protocol.data.source}, which "
            "isn't here. Name the data file, or its TOML mapping, with --data."
        )
    return Planner(find_benchmark(data)).cases_again(protocol, None)
