"""Opens the models that a command evaluates, and gives each its name and tags."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from snellen.calls.callers import Callers
from snellen.core.errors import InputError
from snellen.core.model import Model
from snellen.core.naming import STEP, Naming, parse_tags
from snellen.core.options import Execution
from snellen.running.checkpoints import FoundCheckpoint, find_checkpoints
from snellen.running.config import Config, read_config
from snellen.running.framing import undeclared
from snellen.running.models import ModelWithId, to_model, to_spec
from snellen.store.runs import list_heads


class NamedModel(NamedTuple):
    """A model among several, with a name of its own."""

    model: Any
    name: str | None


def open_models(given: Sequence[Any], callers: Callers) -> list[Model]:
    """Return the models, with each pattern expanded, and record their names in `callers`.

    A model that is given no name keeps the one that it last had in the store.
    """
    execution, config = callers.execution, read_config()
    if execution.name is not None and len(given) > 1:
        raise InputError(
            f"--name names one model, and {len(given)} are given. Run them one at a time, or "
            "give them short names in snellen.toml."
        )
    opened = [pair for each in given for pair in _opened(each, execution, config)]
    heads = [] if all(n.names for _, n in opened) else list_heads(execution.store, lambda _: None)
    for model, naming in opened:
        stored_id = undeclared(model)[0].card.id
        earlier = [pair for h in heads if h.model.id == stored_id for pair in h.names.items()]
        if earlier and not naming.names:
            naming = replace(naming, names=dict([max(earlier, key=lambda pair: pair[1])]))
        callers.namings[model.card.id] = naming
    return [model for model, _ in opened]


def _opened(given: Any, execution: Execution, config: Config) -> Iterator[tuple[Model, Naming]]:
    given, name = given if isinstance(given, NamedModel) else (given, None)
    name = execution.name or name
    text, model_id = given if isinstance(given, ModelWithId) else (given, None)
    is_short = isinstance(text, str) and text.partition(",")[0] in config.models
    checkpoints = find_checkpoints(to_spec(text, config)) if isinstance(text, str) else []
    if checkpoints and STEP in parse_tags(execution.tag):
        raise InputError("each checkpoint of a pattern gets its own step: leave out --tag step=")
    if checkpoints and model_id:
        raise InputError("one id can't stand for all of a pattern's checkpoints: leave it out")
    steps = [each.step for each in checkpoints]
    found: Sequence[FoundCheckpoint | None] = checkpoints
    for each in found or [None]:
        model = to_model(each.spec if each else given, execution, config)
        own, tags = name or (_short_name(text, model) if is_short else None), execution.tag
        if each and each.step is not None:
            tags = (*tags, f"{STEP}={each.step}")
        if each and own:
            unique = each.step is not None and steps.count(each.step) == 1
            own = f"{own}-{each.step if unique else each.path}"
        yield model, Naming.now(own, tags)


def _short_name(text: str, model: Model) -> str:
    """Options that were typed after it stay, if the label has them. A label never has a key."""
    short, *typed = text.split(",")
    keys = {option.partition("=")[0].strip() for option in typed}
    options = model.card.label.split(",")[1:]
    return ",".join([short, *(each for each in options if each.partition("=")[0] in keys)])[:180]
