"""Signs that a result file is of another benchmark than the one that it is imported as."""

import re
from pathlib import Path

from snellen.benchmarks.catalogue import benchmark_names
from snellen.interchange.recorded import Recorded

_MOST_WORDS = 5


def other_benchmark(file: Path, recorded: Recorded, given: str) -> tuple[str, ...]:
    """Warn if the file's name or content suggests another benchmark."""
    known = {_without_hyphens(name): name for name in benchmark_names()}
    wanted = _without_hyphens(given)
    named = _names_in(recorded.benchmark or file.stem, set(known))
    if wanted not in known or not named or any(map(wanted.startswith, named)):
        return ()
    source = "the file says that it is of" if recorded.benchmark else "the file's name suggests"
    return (f"{source} {known[min(named)]}, but it is scored as {given}. Check --benchmark.",)


def _names_in(text: str, known: set[str]) -> set[str]:
    """Return the longest benchmark names in a text: mmmu-pro, not mmmu, for `llava_MMMU_Pro`."""
    words = re.findall(r"[a-z0-9]+", text.lower())
    spans = (words[at : at + 1 + more] for at in range(len(words)) for more in range(_MOST_WORDS))
    found = known & set(map("".join, spans))
    return {name for name in found if not any(other.startswith(name) for other in found - {name})}


def _without_hyphens(name: str) -> str:
    return name.replace("-", "")
