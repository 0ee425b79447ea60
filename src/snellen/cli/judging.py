"""The command that checks a run's judge."""

from pathlib import Path

from snellen.cli.arguments import DEFAULT_EXECUTION, DONE, INCOMPLETE, ExecutionFlags, Json
from snellen.core.errors import InputError
from snellen.core.options import Options


def check_judge(
    run: str,
    /,
    *,
    second: str | None = None,
    repeats: int | None = None,
    labels: Path | None = None,
    judge: str | None = None,
    execution: ExecutionFlags = DEFAULT_EXECUTION,
    json: Json = False,
) -> int:
    """Measure a judge's agreement with itself, another judge or a person.

    Example: snellen check-judge 3fa1 --labels mine.csv

    Parameters
    ----------
    run
        A judged run's id or the start of it.
    second
        Another model to judge the same replies, or a run in which one did.
    repeats
        Compare this many of the judge's verdicts on each reply (default: as many as the run has).
    labels
        A table of a person's verdicts, with the columns id and label (default: those in the store).
    judge
        The run's own judge. It is needed only for verdicts that aren't on record.
    """
    from snellen.cli.judge_text import say_judge_check
    from snellen.cli.output import say_json
    from snellen.experiments import judge_check
    from snellen.running.stored import load_run

    execution.refuse_shard("check-judge")
    if repeats is not None and repeats < 2:
        raise InputError(f"--repeats must be 2 or more, not {repeats}")
    options = Options(judge=judge, judge_repeats=repeats)
    found = load_run(execution.store, run)
    check = judge_check.check_judge(found, options, second, labels, execution)
    (say_json if json else say_judge_check)(check)
    return DONE if check.complete else INCOMPLETE
