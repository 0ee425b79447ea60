"""`--dry-run`."""

from collections.abc import Sequence

from snellen.cli.output import say, say_json, say_table
from snellen.core.wording import dollars
from snellen.running.forecast import SHORT_REPLY, first_prompts, forecasts
from snellen.running.job import Job


def say_forecast(jobs: Sequence[Job], as_json: bool) -> None:
    prompts, models = first_prompts(jobs), forecasts(jobs)
    if as_json:
        say_json({"prompts": prompts, "models": models})
        return
    shown = []
    for prompt in prompts:
        if (prompt.messages, prompt.continuations) in shown:
            continue
        shown.append((prompt.messages, prompt.continuations))
        say(f"The first prompt of {prompt.benchmark}, protocol {prompt.protocol}")
        for turn in prompt.messages:
            say(f"[{turn['role']}]")
            for part in turn["content"]:
                say(part if isinstance(part, str) else "[{}: {}]".format(*next(iter(part.items()))))
        for continuation in prompt.continuations:
            say(f"[ranked] {continuation}")
        say()
    say_table(
        ("model", "calls needed", "reused", "input tokens", "cost", "at most"),
        [
            (
                each.model,
                f"{each.calls:,}",
                f"{each.reused:,}",
                "unknown" if each.input_tokens is None else f"{each.input_tokens:,}",
                dollars(each.cost),
                dollars(each.cost_at_most),
            )
            for each in models
        ],
        right=".rrrrr",
    )
    for each in models:
        if each.later_calls:
            say(
                f"{each.model} adds up to {each.later_calls:,} calls, "
                "whose number and cost depend on the replies."
            )
    if verdicts := sum(each.verdicts for each in models):
        say(f"The judge adds up to {verdicts:,} calls, whose cost depends on the replies.")
    if any(each.cost for each in models):
        say(f"The cost is for replies of {SHORT_REPLY} tokens; the most, at the token limit.")
