"""The HTML back end, for notebooks and reports. Every string is escaped."""

from collections.abc import Mapping
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from msgspec import Struct

from snellen.core.blocks import Block, Chart, Group, View

if TYPE_CHECKING:
    from jinja2 import Template


class Drawing(Struct, frozen=True):
    name: str
    """The name of its file, without a suffix."""
    svg: str
    wide: bool
    narrow_svg: str = ""
    """Takes the place of a wide drawing on a small screen."""


def to_html(view: View, drawings: Mapping[Chart, Drawing] | None = None) -> str:
    """Return a fragment. A chart appears only if it has a drawing."""
    page = template("snellen.views", "blocks.html")
    return page.render(view=view, by_kind=_by_kind, drawings=drawings or {})


@cache
def template(package: str, name: str) -> "Template":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(package, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name)


def _by_kind(view: View) -> list[tuple[str, list[Block]]]:
    """Group neighbouring blocks of one kind, since they share a box on the page."""
    blocks = (block for block in view if block != "")
    return [(kind, list(same)) for kind, same in groupby(blocks, _kind)]


def _kind(block: Block) -> str:
    if isinstance(block, Group) and block.folded:
        return "Folded"
    return "Chart" if isinstance(block, Chart) else type(block).__name__
