"""Every figure and count in the report and the viewer is the command line's."""

import re

import pytest
from playwright.sync_api import expect

from snellen.web.viewer.app import viewer_app
from tests.support.boxes import hunt
from tests.support.commands import colour_quiz, write_rows

MODELS = """
import re

def right_below(limit, box, fails=None):
    def ask(prompt, images):
        if "Find the" in prompt or "bbox" in prompt:
            return '{"bbox": %s}' % box
        number = int(re.search(r"\\[(\\d+)\\]", prompt)[1])
        assert number != fails
        return "Hm." if number == 2 else "ABCD"[(number + (number >= limit)) % 4]
    return ask

good = right_below(7, [0.1, 0.5, 0.3, 0.8])
poor = right_below(4, [0.5, 0.1, 0.9, 0.9], fails=5)
"""
PAIRS = """
path = "rows.jsonl"
[columns]
unit = "pair"
[protocol]
metrics = [{ name = "pairs", units = "all" }, { name = "accuracy" }]
"""
FIGURE = r"[-+]?\d+\.\d+ \[[-+]?\d+\.\d+, [-+]?\d+\.\d+\]"
STATUS = r"\d+ (answered|unreadable)"
COUNT = r"\d+ (?:item|pair|question)s?"


def plain(text):
    """One line, with the report's short names for the models."""
    return " ".join(re.sub(r"(py:\S*)?models.py:(\w+)(,id=\w+)?", r"\2", text).split())


def figure_lines(lines):
    return [plain(line) for line in lines if re.search(FIGURE, plain(line))]


def table_rows(part):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent).join(' '))"
    return [plain(row) for row in part.locator("tr").evaluate_all(script)]


def chart_texts(page, name):
    return page.locator(f"[data-name='{name}'] svg:first-child text").all_text_contents()


def holds_in_order(texts, wanted):
    rest = iter(texts)
    return bool(wanted) and all(each in rest for each in wanted)


class Shown:
    """What `snellen show` prints of a run."""

    def __init__(self, text):
        lines = [plain(line.replace("95% interval [", "[")) for line in text.splitlines()]
        summary = lines[: next(n for n, line in enumerate(lines) if line.startswith("protocol "))]
        found = [re.fullmatch(rf"(\S+) ({FIGURE})(?: of ({COUNT}))?", line) for line in summary]
        self.metrics = {each[1]: (each[2], each[3] or found[1][3]) for each in found if each}
        self.metric, (self.figure, self.size) = next(iter(self.metrics.items()))
        self.statuses = next(line for line in summary if re.match(STATUS, line)).split(", ")
        pattern = rf"(?:half )?(first|second) ({FIGURE}) (\d+).*"
        self.groups = [each.groups() for line in lines if (each := re.fullmatch(pattern, line))]


@pytest.fixture
def study(cli, tmp_path):
    """Runs commands with two models, one of which fails on an item."""
    (tmp_path / "models.py").write_text(MODELS)

    def command(*arguments, models=("good", "poor")):
        flags = [flag for name in models for flag in ("-m", f"py:models.py:{name},id={name}")]
        printed = cli(*arguments, *flags).out
        return printed, cli(*arguments, *flags, "--json").json["runs"]

    return command


def test_the_report_and_the_viewer_have_the_command_lines_figures(
    cli, study, page, serve, tmp_path
):
    quiz, shown = colour_quiz(tmp_path, 8), {}
    rows = [
        {"question": f"[{n}] Which?", "options": list("wxyz"), "answer": "ABCD"[n % 4]}
        | {"pair": f"p{n // 2}", "half": "first" if n < 4 else "second"}
        for n in range(12)
    ]
    write_rows(tmp_path / "rows.jsonl", rows)
    (tmp_path / "paired.toml").write_text(PAIRS)

    def open_report(runs):
        shown.update({run["id"]: Shown(cli("show", run["id"]).out) for run in runs})
        assert cli("report", *(run["id"] for run in runs)).status == 0
        page.goto((tmp_path / "report.html").as_uri())

    def assert_same_lines(printed, section, last):
        """The section has the command's tables, and each of its lines that holds a digit."""
        lines = printed.partition(last)[0].splitlines()
        assert figure_lines(table_rows(section)) == figure_lines(lines)
        text = [*table_rows(section), *map(plain, section.locator("p").all_text_contents())]
        wanted = [plain(line) for line in lines if re.search(r"\d", line.replace("95%", ""))]
        assert [line for line in wanted if line not in " ".join(text)] == []

    # An audit and a shift, in each of which one model's runs are incomplete.
    printed, audited = study("audit", quiz)
    open_report(audited)
    assert_same_lines(printed, page.locator("#audit"), "Chance is")
    values = [
        shown[run["id"]].figure.split()[0] for run in audited if run["variant"] in ("base", "blind")
    ]
    assert holds_in_order(chart_texts(page, "quiz-blind-baseline"), values[::2] + values[1::2])

    printed, shifted = study("shift", quiz, "--style", "blur", "--style", "sketch", "--spe")
    open_report(shifted)
    assert_same_lines(printed, page.locator("#styles"), "The originals' protocol")
    values = re.findall(r"^ *(?:original|blur|sketch) +(\d+\.\d)", printed, re.MULTILINE)
    assert len(values) == 6
    assert holds_in_order(chart_texts(page, "quiz-scores-by-style"), values)

    # Leaderboards: boxes on half of the items, pairs with one missing, and one model alone.
    runs = study("run", hunt(tmp_path, count=3))[1] + study("run", "paired.toml")[1]
    runs += study("run", quiz, models=["good"])[1]
    open_report(runs)
    board, compared = page.locator("#leaderboard"), cli("compare", *(r["id"] for r in runs)).out
    rows, lines = table_rows(board), list(map(plain, board.locator("p").all_text_contents()))
    ranked = compared.partition("Rank (and score)")[0].splitlines()
    assert [line for line in figure_lines(ranked) if line not in rows] == []
    counted = [plain(line) for line in ranked if re.search(rf"{COUNT}.*, protocol", line)]
    assert len(counted) == 4
    assert [line for line in counted if line not in lines] == []
    known = {each[0] for run in shown.values() for each in run.metrics.values()}
    assert set(re.findall(FIGURE, " ".join(rows))) <= known | {*re.findall(FIGURE, plain(compared))}
    assert [shown[run["id"]].size for run in runs] == [
        *("3 items", "3 items", "6 pairs", "5 pairs", "8 items")
    ]
    for run in runs:
        own = shown[run["id"]]
        size, missed = own.size.removesuffix(" items"), ", ".join(own.statuses[1:]) or "–"
        assert any(row.endswith(f"{own.figure} {size} {missed} {run['id']}") for row in rows)
        for name, (figure, size) in own.metrics.items() if len(own.metrics) > 1 else ():
            row = next(row for row in rows if row.startswith(f"{name} ") and figure in row)
            assert size.split()[0] in re.search(r"(\d+)(?: to (\d+))? \w+$", row).groups()
        if run["complete"]:
            header = board.locator("header", has_text=run["protocol"]["id"])
            assert re.search(COUNT, header.inner_text())[0] == own.size
        for value, figure, size in own.groups:
            texts = chart_texts(page, f"{run['benchmark']}-scores-by-half")
            assert figure.split()[0] in texts
            assert size in re.findall(r"\d+", next(t for t in texts if t.startswith(value)))
    assert sum(len(shown[run["id"]].groups) for run in runs) == 6

    origin = serve(viewer_app(tmp_path / "snellen-runs"))
    for benchmark in dict.fromkeys(run["benchmark"] for run in runs):
        ids = [run["id"] for run in (*runs, *audited, *shifted) if run["benchmark"] == benchmark]
        ids = list(dict.fromkeys(ids))
        page.goto(f"{origin}/?runs={','.join(ids)}")
        expect(page.locator(".picked > .card")).to_have_count(len(ids))
        for id_, card in zip(ids, page.locator(".picked > .card").evaluate_all(CARDS), strict=True):
            own = shown[id_]
            assert (card["figure"], card["statuses"]) == (own.figure, own.statuses)
            size = re.fullmatch(r"(\S+) · (\d+)(?: of \d+)? (\w+).*", card["size"])
            assert (size[1], f"{size[2]} {size[3]}") == (own.metric, own.size)
            others = {name.split()[0]: (figure, size) for name, figure, size in card["others"]}
            assert {own.metric: (own.figure, own.size)} | others == own.metrics


CARDS = """cards => cards.map(card => ({
  figure: card.querySelector(".figure").textContent,
  size: card.querySelector(".figure + div").textContent,
  statuses: [...card.querySelectorAll(".chip")].map(chip => chip.textContent),
  others: [...card.querySelectorAll("tr")].map(row => [...row.cells].map(c => c.textContent)),
}))"""
