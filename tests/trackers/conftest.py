import os

import pytest


@pytest.fixture(autouse=True)
def _offline_trackers(tmp_path, monkeypatch):
    """Every tracker writes into the test's folder, and reports nothing to its makers."""
    for name in [name for name in os.environ if name.startswith(("MLFLOW_", "WANDB_"))]:
        monkeypatch.delenv(name)
    settings = {
        "DO_NOT_TRACK": "true",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_DISABLE_AGENT_HINT": "1",
        "MLFLOW_ALLOW_FILE_STORE": "true",  # A new SQLite store takes seconds to set up.
        "MLFLOW_TRACKING_URI": (tmp_path / "mlruns").as_uri(),
        "WANDB_MODE": "offline",
        "WANDB_ERROR_REPORTING": "false",
        "WANDB_SILENT": "true",
    }
    folders = (f"WANDB_{each}DIR" for each in ("", "CACHE_", "CONFIG_", "DATA_", "ARTIFACT_"))
    for name, value in (settings | dict.fromkeys(folders, str(tmp_path))).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
