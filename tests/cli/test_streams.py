"""A reader that leaves early changes neither the work nor the exit status."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import colour_quiz

CHATTY = """
import sys
def m(prompt, images):
    print("x" * 10_000)
    print("y", file=sys.stderr)
    return "A"
"""


def snellen(*arguments, **streams):
    return subprocess.run([sys.executable, "-m", "snellen", *map(str, arguments)], **streams)


@pytest.fixture
def closed():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


def test_a_run_is_finished_though_nobody_reads(cli, tmp_path, closed):
    (tmp_path / "chatty.py").write_text(CHATTY)
    command = ("run", colour_quiz(tmp_path), "-m", "py:chatty.py:m,id=1")
    assert snellen(*command, stdout=closed, stderr=closed).returncode == 0
    assert cli("show", "--json").run["counts"]["answered"] == 10


def test_the_status_of_bad_input_and_of_an_incomplete_run_is_kept(cli, tmp_path, closed):
    model = "openai:m,base_url=http://127.0.0.1:1,input_price=1,output_price=1"
    command = ("run", colour_quiz(tmp_path), "-m", model, "--budget", 0)
    assert snellen(*command, stdout=closed, stderr=closed).returncode == 3
    assert snellen("show", "nothing", stdout=closed, stderr=closed).returncode == 2
    # With no standard error at all, warnings must not get into the JSON.
    done = snellen(*command, "--json", stdout=subprocess.PIPE, preexec_fn=lambda: os.close(2))
    assert (done.returncode, json.loads(done.stdout)["runs"][0]["complete"]) == (3, False)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
def test_results_that_cannot_be_written_are_an_error():
    with Path("/dev/full").open("w") as full:
        done = snellen("list", "parsers", stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "error: No space left on device\n")
