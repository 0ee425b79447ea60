"""Answer kinds by name. The built-in ones register through entry points, as a plug-in's do."""

from collections.abc import Iterable

from msgspec.structs import replace

from snellen.answers.kind import AnswerCell, Kind
from snellen.core.call import Reply
from snellen.core.errors import InputError
from snellen.core.item import Case, Dataset
from snellen.core.protocol import Protocol
from snellen.core.registry import Registry
from snellen.core.result import Reading

KINDS: Registry[Kind] = Registry("snellen.kinds", "kind", Kind, lambda name, kind: kind(name))


class _NotInstalled(Kind):
    """Lets a stored run be shown without the plug-in that made it."""

    def read_reply(self, reply: Reply, case: Case, protocol: Protocol) -> Reading:
        raise InputError(
            f'item {case.item.id} has the answer kind "{self.name}". '
            "Install the plug-in that provides it."
        )


def kind_of(case: Case) -> Kind:
    return KINDS.get(case.kind) or _NotInstalled(case.kind)


def kinds_in(cases: Iterable[Case]) -> list[Kind]:
    """Return the distinct kinds of the cases."""
    return [kind_of(case) for case in {case.kind: case for case in cases}.values()]


def kind_versions(cases: Iterable[Case]) -> dict[str, int]:
    """Return `Protocol.kind_versions`, which leaves out kinds that are at their first version."""
    return {kind.name: kind.version for kind in kinds_in(cases) if kind.version > 1}


def case_from(cell: AnswerCell, name: str | None) -> Case:
    """Read a row's answer as the named kind, or else as the kind that recognises it."""
    if name:
        kind = KINDS.find(name)
    else:
        ranked = sorted(KINDS.values(), key=lambda each: -each.priority)
        kind = next(each for each in ranked if each.recognises(cell))
    gold = tuple(kind.read_gold(cell)) if cell.texts else ()
    return Case(item=cell.item, kind=kind.name, gold=gold)


def prepared(dataset: Dataset, name: str | None) -> Dataset:
    """Give all of a user's cases the named kind, and let their kind adapt them."""
    cases = [replace(case, kind=KINDS.find(name).name) if name else case for case in dataset.cases]
    kinds = kinds_in(cases)
    return replace(dataset, cases=tuple(kinds[0].prepare(cases) if len(kinds) == 1 else cases))
