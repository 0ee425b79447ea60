"""MkDocs hooks: the README is the site's home page, and its tables of pages are the menu."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

README = Path(__file__).parents[1] / "README.md"


def on_config(config: MkDocsConfig) -> None:
    manual = README.read_text(encoding="utf-8").partition("\n## Manual\n")[2]
    config.nav = [{"Home": "index.md"}]
    for group in manual.split("\n### ")[1:]:
        links = re.findall(r"\[([^]]+)\]\(docs/([^)]+)\)", group)
        pages = [{title[0].upper() + title[1:]: path} for title, path in links]
        config.nav.append({group.partition("\n")[0]: pages})


def on_page_markdown(markdown: str, **_: object) -> str:
    """In a table, GitHub needs a `|` inside code to be escaped, and MkDocs shows the backslash."""

    def unescape_code(row: re.Match[str]) -> str:
        return re.sub(r"`[^`]+`", lambda code: code[0].replace(r"\|", "|"), row[0])

    return re.sub(r"^\|.*", unescape_code, markdown, flags=re.MULTILINE)


def on_files(files: Files, config: MkDocsConfig) -> None:
    home = README.read_text(encoding="utf-8").replace("](docs/", "](")
    files.append(File.generated(config, "index.md", content=home))
