"""While a command runs, it says what it is doing, and promises no time that it can't know."""

import random
import re
import sys

import pytest

import snellen
from snellen.core.activity import activity
from snellen.running.observer import observing, reporting
from snellen.views import progress
from snellen.views.time_left import reply_rate
from tests.support.commands import colour_quiz, right_where, wait_for

model = right_where(bool)


def in_flight(count, seconds, total):
    """When replies come from a server that works on `count` requests at once."""
    draw, free, arrivals = random.Random(0), [0.0] * count, []
    for _ in range(total):
        first = free.index(min(free))
        free[first] += seconds * draw.uniform(0.7, 1.3)
        arrivals.append(free[first])
    return sorted(arrivals)


JOBS = {
    "one at a time": [2.0 * n for n in range(1, 121)],
    "batches of 16": [30.0 * (n // 16 + 1) + n / 1000 for n in range(128)],
    "a minute of warm-up": [60.0 + n for n in range(180)],
    "128 in flight": in_flight(128, 30, 1024),
}


@pytest.mark.parametrize("arrivals", JOBS.values(), ids=JOBS)
def test_every_estimate_of_a_jobs_end_is_near_the_truth(arrivals):
    ends = []
    for now in range(1, int(arrivals[-1])):
        so_far = [each for each in arrivals if each <= now]
        if rate := reply_rate(so_far, now):
            ends.append(now + (len(arrivals) - len(so_far)) / rate)
    assert len(ends) > 100
    assert 0.7 < min(ends) / arrivals[-1] <= max(ends) / arrivals[-1] < 1.7


def test_a_stalled_job_slows_its_estimate():
    arrivals = [1.0, 2.0, 3.0, 4.0]
    assert reply_rate(arrivals, 104) < reply_rate(arrivals, 5) / 10


@pytest.mark.parametrize("terminal", [False, True])
def test_the_clock_runs_while_no_event_comes(capsys, monkeypatch, terminal):
    for name in ("BETWEEN_LINES", "BETWEEN_FRAMES", "BEFORE_SHOWN"):
        monkeypatch.setattr(progress, f"_SECONDS_{name}", 0.01)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    shown = []

    def wait_until_shown(pattern):
        wait_for(lambda: shown.append(capsys.readouterr().err) or re.search(pattern, shown[-1]))

    with observing(progress.ProgressBars()), reporting("m", 10):
        with activity("loading [b]m"):
            wait_until_shown(r"loading \[b\]m, 0:\d\d:\d\d")
        wait_until_shown(r"0/10, 0:\d\d:\d\d, waiting for the first reply")
    assert "left" not in "".join(shown)


def test_observers_hear_of_reading_and_loading(cli, tmp_path):
    from tests.support import tiny_models as tiny

    heard = []

    class Listener(snellen.Observer):
        def activity_started(self, activity):
            heard.append(activity.text)

    tiny.save(tiny.llava, "tiny")
    snellen.run(colour_quiz(tmp_path, 1), "hf:tiny", max_tokens=1, observers=[Listener()])
    assert heard == [
        "quiz: reading the images",
        "quiz: reading the data",
        "hashing the weights in tiny",
        "looking up recorded replies",
        "loading the model tiny",
    ]


def test_an_audit_counts_up_to_the_calls_that_it_announced(cli, tmp_path):
    outcome = cli("audit", colour_quiz(tmp_path, 4), "-m", f"py:{__name__}:model", "--json")
    made = sum(run["calls"]["made"] for run in outcome.json["runs"])
    assert made < sum(run["counts"]["items"] for run in outcome.json["runs"])
    assert f": {made} calls to make" in outcome.err
    assert f": {made}/{made}, " in outcome.err
