"""Results in plain words: an audit's conclusions, and a pair's verdict."""

from collections.abc import Iterator

from snellen.analysis.gap import Guesses
from snellen.analysis.pairs import ALPHA, Pair
from snellen.core.wording import count, number, span
from snellen.experiments.audit_findings import Findings, ModelFindings, Order


def conclusions(found: Findings) -> list[str]:
    """A paragraph for each model, then one for each pair."""
    paragraphs = [" ".join(_about_model(each)) for each in found.models]
    return paragraphs + [_about_order(order) for order in found.orders]


def verdict(pair: Pair) -> str:
    if pair.winner:
        regardless = "" if pair.complete else ", whatever the missing items turn out to be"
        return f"{pair.winner} is ahead{regardless}."
    if pair.complete:
        return "The two can't be told apart."
    return "The two can't be told apart while items are missing: they could decide it."


def worth_of(guesses: Guesses) -> str:
    made = count(guesses.guessed, "random guess is", "random guesses are")
    return f"{guesses.model}: {made} worth {guesses.worth:.2f} points"


def _about_model(found: ModelFindings) -> Iterator[str]:
    if found.range is None:
        yield f"{found.model} has no score."
        return
    low, high = found.range
    if found.incomplete:
        scores = f"from {number(low)} ({found.lowest}) to {number(high)} ({found.highest})"
        yield (
            f"So far {found.model} scores {number(low) if high - low < 0.05 else scores}, but "
            f"{count(len(found.incomplete), 'protocol is', 'protocols are')} incomplete, "
            "so the scores may be of different items."
        )
    elif high - low < 0.05:
        yield f"{found.model} scores {number(low)} under every protocol."
    else:
        yield (
            f"{found.model} scores from {number(low)} ({found.lowest}) to {number(high)} "
            f"({found.highest}), by the protocol alone."
        )
        for factor, points in list(found.factors.items())[:1]:
            yield (
                f"The {factor} moves it most ({number(points)} points), and "
                f"{count(len(found.flipped), 'item flips', 'items flip')}."
            )
    if (cost := found.format_cost) and cost.difference >= 0.05:
        loses = "It loses" if cost.complete else "So far it loses"
        yield f"{loses} {number(cost.difference)} points if only the demanded format counts."
    yield from _about_sight(found)
    if (rotation := found.rotation) and rotation.picked:
        letter = max(rotation.picked, key=lambda x: rotation.picked[x] - rotation.unbiased[x])
        bias = rotation.picked[letter] - rotation.unbiased[letter]
        yield (
            f"Its answer survives rotating the options on {rotation.survives:.0f}% of questions"
            + (
                f", and it picks {letter} {rotation.picked[letter]:.0f}% of the time."
                if bias >= 10
                else "."
            )
        )


def _about_sight(found: ModelFindings) -> Iterator[str]:
    gains = {name: each.gain for name, each in found.blind.items() if each.gain}
    if not gains:
        return
    name, gain = max(gains.items(), key=lambda pair: pair[1].difference)
    points = f"{number(gain.difference)} points {span(gain.interval)}"
    name += "" if gain.complete else ", incomplete"
    # The best of several formats is picked, so the test allows for their number.
    if gain.difference > 0 and gain.p_worst * len(gains) < ALPHA:
        yield f"Seeing the image gains it {points} ({name})."
    elif not all(each.complete for each in gains.values()):
        yield f"Missing items leave the gain from seeing open: so far {points} ({name})."
    else:
        yield f"No format shows a clear gain from seeing the image: at best {points} ({name})."


def _about_order(order: Order) -> str:
    if order.verdict == "holds":
        loser = order.b if order.winner == order.a else order.a
        return f"{order.winner} is ahead of {loser}, and that holds under every protocol."
    if order.verdict == "reverses":
        return (
            f"The order reverses: {order.a} is ahead under {', '.join(order.a_ahead)}, "
            f"and {order.b} under {', '.join(order.b_ahead)}."
        )
    return (
        f"The order of {order.a} and {order.b} can't be told: of "
        f"{count(len(order.differences), 'protocol')}, the first is clearly ahead under "
        f"{len(order.a_ahead)} and the second under {len(order.b_ahead)}."
        + ("" if order.complete else " Some runs are incomplete.")
    )
