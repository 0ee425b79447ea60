"""Follows a page of `docs/guides` as its reader would, in the current folder."""

import re
import shlex
from pathlib import Path

GUIDES = Path(__file__).parents[2] / "docs/guides"
_BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def follow(cli, name, swaps=None):
    """Save each block that has a title under that name, and run each `snellen` command.

    `swaps` replaces text first, such as a large model's name. Returns the commands' outcomes.
    """
    text = (GUIDES / f"{name}.md").read_text()
    for old, new in (swaps or {}).items():
        assert old in text, old
        text = text.replace(old, str(new))
    outcomes = []
    for language, title, body in _BLOCK.findall(text):
        if title:
            Path(title).write_text(body)
        elif language == "sh":
            for command in re.findall(r"^snellen (.*)", body.replace("\\\n", " "), re.MULTILINE):
                outcomes.append(cli(*shlex.split(command, comments=True)))
                assert outcomes[-1].status != 2, (command, outcomes[-1].err)
    return outcomes
