import json
import subprocess
import sys

import pytest

from tests.support.hub_copies import ROWS

MODEL = "hf:HuggingFaceTB/SmolVLM-256M-Instruct,do_image_splitting=false"


@pytest.mark.real_model
def test_smolvlm_runs_the_benchmarks_of_hub_copies_in_one_command(copies, tmp_path):
    pytest.importorskip("transformers")
    command = [sys.executable, "-m", "snellen", "run", *ROWS, "-m", MODEL, "--data", copies]
    options = ["--limit", "1", "--max-tokens", "8", "--store", tmp_path, "--json"]
    done = subprocess.run([*command, *options], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    runs = {run["benchmark"]: run for run in json.loads(done.stdout)["runs"]}
    assert list(runs) == list(ROWS)
    assert all(run["complete"] for run in runs.values())
    # MM-Vet is graded by a judge, and none is named.
    assert [name for name, run in runs.items() if run["counts"]["unscored"]] == ["mm-vet"]
    assert sum(run["counts"]["answered"] > 0 for run in runs.values()) > len(runs) / 2
