"""Runs become the report's page, and the files of its figures."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from msgspec import Struct

from snellen.core.wording import count
from snellen.results.run import Run
from snellen.web.report import drawing
from snellen.web.report.arrangement import Arrangement
from snellen.web.report.blocks import Block, Chart
from snellen.web.report.names import clipped
from snellen.web.report.sample import sample
from snellen.web.report.sections import (
    acuity,
    audit,
    grounding,
    groups,
    leaderboard,
    protocols,
    styles,
)

MOST_BYTES = 12_000_000
"""Mail adds a third to a file's size, and many servers stop at 20 MB."""

_SECTIONS: dict[str, Callable[[Arrangement], Iterable[Block]]] = {
    "Leaderboard": leaderboard.leaderboards,
    "Audit": audit.audits,
    "Styles": styles.styles,
    "Grounding": grounding.groundings,
    "Acuity": acuity.acuities,
    "Groups": groups.groups,
    "Protocol": protocols.protocols,
}
_WEB = Path(__file__).parent.parent
_STYLES = ("static/snellen.css", "report/report.css")
_SCRIPTS = ("static/dom.js", "static/picture.js", "static/item.js", "report/report.js")


class Report(Struct, frozen=True):
    page: str
    figures: dict[str, bytes]
    """By file name."""


class _Drawn(Struct, frozen=True):
    name: str
    svg: str
    wide: bool


def build_report(runs: Sequence[Run], store: Path, *, figures: bool = False) -> Report:
    report = Arrangement(runs)
    drawn: dict[Chart, _Drawn] = {}
    files: dict[str, bytes] = {}
    with drawing.house_style():
        sections = {title: list(blocks_of(report)) for title, blocks_of in _SECTIONS.items()}
        for block in (block for blocks in sections.values() for block in blocks):
            for chart in block.charts:
                name = _file_name(block, chart, {each.name for each in drawn.values()})
                drawing.sign(chart.figure, f"{block.title} · {block.source}")
                svg = drawing.to_svg(chart.figure)
                drawn[chart] = _Drawn(name, svg, chart.figure.get_figwidth() > drawing.WIDTH)
                if figures:
                    files[f"{name}.svg"] = svg.encode()
                    files[f"{name}.png"] = drawing.to_png(chart.figure, f"{name}.png")
    environment = Environment(
        loader=FileSystemLoader(_WEB / "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.get_template(
        "page.html",
        globals={
            **_heading(report),
            "sections": {title: blocks for title, blocks in sections.items() if blocks},
            "drawn": drawn,
            "colours": drawing.COLOURS,
            "styles": [(_WEB / name).read_text("utf-8") for name in _STYLES],
            "scripts": [(_WEB / name).read_text("utf-8") for name in _SCRIPTS],
        },
    )
    room = MOST_BYTES - len(template.render(sample="").encode())
    return Report(template.render(sample=sample(report, store, room)), files)


def _heading(report: Arrangement) -> dict[str, str]:
    def named(names: Iterable[str], noun: str) -> str:
        distinct = list(dict.fromkeys(names))
        return " and ".join(distinct) if len(distinct) <= 2 else count(len(distinct), noun)

    models = named((report.names[run].name for run in report.runs), "model")
    benchmarks = named((clipped(run.benchmark) for run in report.runs), "benchmark")
    protocols = count(len({run.protocol.id for run in report.runs}), "protocol")
    return {
        "title": f"{models} on {benchmarks}",
        "subtitle": f"{count(len(report.runs), 'run')} under {protocols}",
        "made": f"Snellen {version('snellen')} · {time.strftime('%Y-%m-%d')}",
    }


def _file_name(block: Block, chart: Chart, taken: set[str]) -> str:
    words = re.findall(r"[^\W_]+", f"{block.title[:40]} {chart.title[:40]}".lower())
    name = "-".join(words).encode()[:120].decode(errors="ignore")
    numbered = (f"{name}-{n}" for n in range(2, len(taken) + 2))
    return next(each for each in (name, *numbered) if each not in taken)
