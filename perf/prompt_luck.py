"""How the audit and `--prompt best` treat simulated models, through the whole product.

Run it as `python -m perf.prompt_luck [AUDITS [SEARCHES]]` from the repository's root.
"""

import logging
import sys
from math import sqrt
from statistics import fmean, stdev
from tempfile import TemporaryDirectory

import snellen
from tests.support.simulated import noisy_model, quiz


def helped(prompt: str) -> float:
    return 0.7 if "Once more" in prompt else 0.3


def audits(runs: int, items: int, **skill: object) -> None:
    by_prompt = by_any = 0
    for seed in range(runs):
        with TemporaryDirectory() as store:
            found = snellen.audit(quiz(items), noisy_model(seed, **skill), store=store, quiet=True)
        by_prompt += found.models[0].range_p_value < 0.05
        by_any += "matters" in found.conclusions[0]
    print(f"{items} items: the prompt matters in {by_prompt} of {runs}, any factor in {by_any}")


def searches(runs: int, **skill: object) -> None:
    gains, calls, chosen = [], [], []
    for seed in range(runs):
        with TemporaryDirectory() as store:
            options = {"limit": 96, "store": store, "quiet": True}
            best = snellen.run(quiz(128), noisy_model(seed, **skill), prompt="best", **options)
            plain = snellen.run(quiz(128), noisy_model(seed, **skill), **options)
        gains.append(best.value - plain.value)
        calls.append(best.head.prompt_choice.calls)
        chosen.append(best.head.prompt_choice.chosen == "ask-twice")
    print(
        f"gain {fmean(gains):+.1f} ± {1.96 * stdev(gains) / sqrt(runs):.1f} points over {runs} "
        f"searches of {fmean(calls):.0f} calls; ask-twice was chosen {sum(chosen)} times"
    )


if __name__ == "__main__":
    logging.getLogger("snellen").setLevel(logging.ERROR)
    audit_runs, search_runs = map(int, [*sys.argv[1:], 200, 30][:2])
    print("No prompt affects the model")
    audits(audit_runs, 32)
    searches(search_runs)
    print("One prompt raises it from 30 to 70")
    audits(audit_runs // 10, 32, skill=helped)
    searches(search_runs // 4, skill=helped)
