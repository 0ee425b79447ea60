"""The manual's examples work, and what it names exists."""

import re
import shlex
from pathlib import Path

import pytest

from snellen.cli.main import app
from tests import reference_pages

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    text = page.read_text()
    for command in re.findall(r"^(?:\$ )?snellen (.*)", text.replace("\\\n", " "), re.MULTILINE):
        command = command.partition(" > ")[0].replace("$SLURM_ARRAY_TASK_ID", "0")
        app.parse_args(shlex.split(command, comments=True))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if str(page.relative_to(ROOT)) not in readme] == []


@pytest.mark.parametrize("page", reference_pages.PAGES, ids=lambda page: page.name)
def test_the_pages_made_from_the_code_are_current(page):
    assert page.read_text(encoding="utf-8") == reference_pages.PAGES[page](), "run `make reference`"


def test_each_commands_help_has_an_example_that_parses(cli):
    for name in (name for name in app if not name.startswith("-")):
        (example,) = re.findall(r"Example: snellen (.*)", app[name].default_command.__doc__)
        app.parse_args(shlex.split(example))
        assert "Example: snellen" in cli(name, "--help").out


def test_the_python_examples_run(cli):
    names = {}
    exec("\n".join(blocks(ROOT / "docs/python.md", "python")), names)
    assert names["run"].complete


def test_the_plugin_example_adds_a_benchmark_and_a_model(cli, tmp_path, monkeypatch):
    page = ROOT / "docs/extending.md"
    (tmp_path / "my_plugin.py").write_text("\n".join(blocks(page, "python")))
    info = tmp_path / "my_plugin-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: my-plugin\nVersion: 1\n")
    declared = blocks(page, "toml")[0].replace("project.entry-points.", "").replace('"', "")
    (info / "entry_points.txt").write_text(declared)
    monkeypatch.syspath_prepend(tmp_path)
    run = cli("run", "sums", "-m", "parrot:7", "--json").run
    assert (run["value"], run["groups"]["odd"]["1"]["value"]) == (10, 20)
