"""What a shard reports in place of scores."""

from collections.abc import Sequence

import msgspec

from snellen.cli.arguments import DONE, INCOMPLETE
from snellen.cli.output import say, say_json
from snellen.core.wording import count
from snellen.running.execute import execute
from snellen.running.job import Job
from snellen.running.shard import progress


def fill_shard(jobs: Sequence[Job], json: bool) -> int:
    execute(jobs)
    found = progress(jobs)
    if json:
        say_json({**msgspec.structs.asdict(found), "complete": not found.missing})
    else:
        done = f"{found.attempts - found.missing:,} of {count(found.attempts, 'attempt')} done"
        say(f"Shard {found.shard}: {done}, {count(found.calls['made'], 'call')} made.")
        if found.missing:
            say(f"{found.problem or 'Not all were asked'}")
            say("The same command again tries only what is missing.")
        else:
            say("When every shard is done, the command without --shard scores the replies.")
    return INCOMPLETE if found.missing else DONE
