"""All that it takes to repeat the runs: each protocol whole, and each model's identity."""

from collections.abc import Iterator, Sequence

import msgspec

from snellen.analysis.methods import methods
from snellen.planning.protocol_file import to_toml
from snellen.results.run import Run
from snellen.web.report.arrangement import Arrangement, Board
from snellen.web.report.blocks import Block

_OF_A_RUN = (
    "id",
    "model",
    "identity",
    "versions",
    "usage",
    "cost",
    "served_by",
    "notes",
    "warnings",
)


def protocols(report: Arrangement) -> Iterator[Block]:
    for board in report.boards:
        by_id = {run.protocol.id: run.protocol for run in board.runs}
        yield Block(
            title=board.title,
            source=board.source,
            findings=[methods(run) for run in board.runs],
            details=[
                *((f"Protocol {name}", to_toml(protocol)) for name, protocol in by_id.items()),
                *((f"Run {run.id}: {report.names[run].name}", _record(run)) for run in board.runs),
            ],
        )
    if report.strays:
        runs = (run for board in report.strays for run in board.runs)
        records = ((f"Run {run.id}: {report.names[run].name}", _record(run)) for run in runs)
        yield Block(title="Other runs", details=[*_listings(report.strays), *records], many=True)
    if report.variants:
        yield Block(title="Variants", details=_listings(report.variants), many=True)


def _listings(boards: Sequence[Board]) -> list[tuple[str, str]]:
    found = {run.protocol.id: (board.title, run.protocol) for board in boards for run in board.runs}
    return [(f"{title}: protocol {each.id}", to_toml(each)) for title, each in found.values()]


def _record(run: Run) -> str:
    summary = run.to_dict()
    known = {name: summary[name] for name in _OF_A_RUN if summary[name]}
    return msgspec.json.format(msgspec.json.encode(known)).decode()
