"""Downloads ahead of time, for nodes without a network."""

from collections.abc import Iterator, Sequence

from snellen.core.errors import InputError
from snellen.core.wording import count
from snellen.models.spec import fetch_model
from snellen.running.config import read_config
from snellen.running.evaluate import expand, to_benchmark
from snellen.running.models import to_spec


def fetch_all(
    names: Sequence[str], models: Sequence[str], split: str | None
) -> Iterator[tuple[str, str | InputError]]:
    """For each name, what is now at hand or why it isn't. One failure doesn't stop the rest."""
    for name, given in expand(names)[0].items():
        try:
            dataset = to_benchmark(given).fetch(split)
            revision = f" at revision {dataset.revision}" if dataset.revision else ""
            yield name, f"{count(len(dataset.cases), 'item')} from {dataset.source}{revision}"
        except InputError as error:
            yield name, error
    for model in models:
        name = model.partition(",")[0]
        try:
            yield name, fetch_model(to_spec(model, read_config()))
        except InputError as error:
            yield name, error
