"""Comparisons as a person reads them."""

from collections.abc import Iterable, Sequence

from snellen.analysis.compare import AveragePair, Comparison, compare, compare_by_protocol
from snellen.analysis.leaderboard import Row
from snellen.analysis.pairs import ALPHA, Pair
from snellen.analysis.tables import MISSING_ITEMS, overview, provenance, rank_of
from snellen.cli.output import say, say_paragraph, say_table, shortened
from snellen.cli.run_text import report_runs
from snellen.core.wording import count, number, p_value, span
from snellen.results.run import Run
from snellen.running.evaluate import Agenda
from snellen.views.sentences import verdict, worth_of

_MOST_GROUP_ROWS = 32
_MOST_IDS = 6
_WIDEST_IDS = 50
_MOST_COLUMNS = 4


def say_comparison(comparison: Comparison) -> None:
    board = comparison.leaderboard
    _say_board(board)
    for line in provenance(board):
        say(line)
    for note in comparison.notes:
        say(note)
    if len(board) == 2 and len(comparison.pairs) == 1:
        say()
        say_pair(comparison.pairs[0])
        _say_group_differences(comparison.pairs[0])
    else:
        if any(row.overall and row.overall.ties for row in board):
            say("A range of ranks is a tie: the data can't separate those models.")
        _say_pairs(comparison)
        _say_group_ranks(board)
    if comparison.guesses:
        say()
    for each in comparison.guesses:
        say(f"{worth_of(each)} ({each.value:.2f} with, {each.without:.2f} without)")


def say_differences(runs: Sequence[Run]) -> None:
    """The end of a command that ran several models."""
    if comparison := compare_by_protocol(runs):
        _say_pairs(comparison)
        for note in comparison.notes:
            say(note)
        compared = {run for pair in comparison.pairs for run in (pair.a, pair.b)}
        ids = dict.fromkeys(run.id[:6] for run in runs if run.id in compared)
        say(f"\nFor ranks and groups: snellen compare {' '.join(ids)}")


def _say_board(board: Sequence[Row]) -> None:
    """A terminal has room for a few columns, so many benchmarks go down the page."""
    table = overview(board)
    if len(table[0]) - 2 > max(_MOST_COLUMNS, len(board)):
        ranks, (_, *models), *rows = zip(*table, strict=True)
        say_table(("", *models), [ranks, *rows], right="." + "r" * len(models))
    else:
        say_table(table[0], table[1:], right="r." + "r" * (len(table[0]) - 2))


def say_pair(pair: Pair) -> None:
    say(f"{pair.model_a} less {pair.model_b}")
    how = "paired on" if pair.paired else "unpaired, with no item in common:"
    say(
        f"  difference {number(pair.difference, pair.digits, '+')}  95% interval "
        f"{span(pair.interval, pair.digits, '+')}  p {p_value(pair.p_value)}  "
        f"({how} {count(pair.items, 'item')} in {count(pair.clusters, 'cluster')})"
    )
    if pair.bounds:
        ends = " and ".join(number(end, pair.digits, "+") for end in pair.bounds)
        say(f"  incomplete: with the missing items, the difference lies between {ends}")
    if pair.paired:
        say(f"  won {some(pair.won_items)}; lost {some(pair.lost_items)}")
    detectable = number(pair.detectable, pair.digits)
    say(f"  smallest difference that these items could show: {detectable} (80% power)")
    for field, text in pair.varied.items():
        say(f"  varied {field}: {text}")
    if gap := pair.gap:
        parts = {
            "different items": gap.items,
            "parsing": gap.parsing,
            "aggregation": gap.aggregation,
            "the replies": gap.replies,
        }
        sources = ", ".join(
            f"{number(x, pair.digits + 1, '+')} from {name}" for name, x in parts.items()
        )
        say(f"  of the gap of {number(gap.total, pair.digits + 1, '+')}: {sources}")
    for note in pair.notes:
        say_paragraph(note)
    say(verdict(pair))


def some(ids: Sequence[str]) -> str:
    """How many, and the first few."""
    first = [shortened(each, 30) for each in ids[:_MOST_IDS]]
    while len(", ".join(first)) > _WIDEST_IDS:
        first.pop()
    return f"{len(ids):,} ({', '.join(first)}{', ...' * (len(ids) > len(first))})" if ids else "0"


def _say_group_differences(pair: Pair) -> None:
    rows = [
        (
            column * (position == 0),
            shortened(value, 48),
            number(each.difference, pair.digits, "+"),
            span(each.interval, pair.digits, "+"),
            p_value(each.p_corrected),
            each.items,
            "" if each.complete else "incomplete",
        )
        for column, groups in pair.groups.items()
        if len(groups) <= _MOST_GROUP_ROWS
        for position, (value, each) in enumerate(groups.items())
    ]
    if rows:
        say()
        header = ("", "", "difference", "95% interval", "p (Holm)", "items", "")
        say_table(header, rows, right="..rrrr")
    _say_unshown((column, len(groups)) for column, groups in pair.groups.items())


def _say_unshown(columns: Iterable[tuple[str, int]]) -> None:
    """Name the columns, given with their numbers of values, that have too many for a table."""
    for column, size in dict(columns).items():
        if size > _MOST_GROUP_ROWS:
            say(f"By {column}: {size:,} values, too many to show. --json has them.")


def _say_pairs(comparison: Comparison) -> None:
    def figures(each: Pair | AveragePair, digits: int) -> tuple[str, ...]:
        lead = number(each.difference, digits, "+"), span(each.interval, digits, "+")
        ahead = "" if each.p_corrected >= ALPHA else "a" if each.difference > 0 else "b"
        ahead = (ahead or "can't tell") + ("" if each.complete else " (incomplete)")
        return each.model_a, each.model_b, *lead, p_value(each.p_corrected), ahead

    pairs = comparison.pairs
    rows = [(p.benchmark, *figures(p, p.digits), ", ".join(p.varied)) for p in pairs]
    rows += [("Avg.", *figures(each, 1), "") for each in comparison.average_pairs]
    if rows:
        say()
        header = ("benchmark", "a", "b", "a - b", "95% interval", "p (Holm)", "ahead")
        say_table((*header, "varied" * any(p.varied for p in pairs)), rows, right="...rrr")
    if not all(pair.complete for pair in pairs):
        say(MISSING_ITEMS)
    widest = {p.benchmark: p for p in sorted(pairs, key=lambda p: p.items) if p.notes}
    for benchmark, pair in widest.items():
        say_paragraph(f"{benchmark}: {' '.join(pair.notes)}")


def _say_group_ranks(board: Sequence[Row]) -> None:
    groups = dict.fromkeys(
        (benchmark, column, value)
        for row in board
        for benchmark, entry in row.benchmarks.items()
        for column, places in entry.groups.items()
        if 1 < len(places) <= _MOST_GROUP_ROWS
        for value in places
    )

    def cell(row: Row, benchmark: str, column: str, value: str) -> str:
        entry = row.benchmarks.get(benchmark)
        place = entry.groups.get(column, {}).get(value) if entry else None
        if entry is None or place is None:
            return "-"
        mark = "" if place.complete else ", incomplete"
        return f"{rank_of(place)} ({number(place.value, entry.digits)}{mark})"

    if groups:
        say("\nRank (and score) by category, each tested on its own")
        say_table(
            ("", "", "", *(row.model for row in board)),
            [(*group, *(cell(row, *group) for row in board)) for group in groups],
        )
    _say_unshown(
        (f"{column} in {benchmark}", len(places))
        for row in board
        for benchmark, entry in row.benchmarks.items()
        for column, places in entry.groups.items()
    )


def report_decision(runs: Sequence[Run], agenda: Agenda, as_json: bool) -> int:
    """The end of `--until-decided`."""
    pairs = compare(runs).pairs if all(run.value is not None for run in runs) else []
    winner = pairs[0].winner if pairs else None
    used, available = runs[0].counts["items"], len(agenda.jobs[0].plan.cases)
    decision = {"winner": winner, "items": used, "available": available}
    status = report_runs(runs, as_json, pairs=pairs, decision=decision)
    if not as_json:
        say(
            f"\n{'Decided' if winner else 'Undecided'} after {used:,} of {available:,} items. "
            "The intervals and the p-value allow for the repeated looks."
        )
        for pair in pairs:
            say_pair(pair)
    return status
