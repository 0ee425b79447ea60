"""Sets a plan's headline: the one that `--metric` or the user's scorer names."""

from collections.abc import Sequence

from snellen.core.item import Case
from snellen.core.protocol import Protocol
from snellen.scoring.assess import Assessor
from snellen.scoring.headline import needs_repeats, with_headline_named, with_scorers_metric
from snellen.scoring.scorers.own_scorer import OwnScorer
from snellen.scoring.scorers.registry import Score

_CASES_TRIED = 200


def with_chosen_headline(
    protocol: Protocol, name: str | None, scorer: Score | None, cases: Sequence[Case]
) -> Protocol:
    """Refuse an unknown name before any call is paid for."""
    own = scorer if isinstance(scorer, OwnScorer) else None
    if own and own.metric:
        protocol = with_scorers_metric(protocol, own.metric, cases)
    if name is None:
        return protocol
    names: list[str] = []
    if not needs_repeats(name) and all(metric.name != name for metric in protocol.metrics):
        if own:  # Only its results show which scores it has.
            own.require(name)
            names = [name]
        else:
            tried = (case for case in cases[:_CASES_TRIED] if case.gold)
            scores = Assessor(protocol).scores
            names = [each for case in tried for each in scores(case.gold[0], case)]
    distinct = dict.fromkeys(names)
    return with_headline_named(protocol, name, [(case, distinct) for case in cases])
