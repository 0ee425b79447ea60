import json

import pytest

from snellen.cli.main import main
from snellen.core.errors import InputError
from snellen.running.stored import load_run


@pytest.fixture(autouse=True)
def no_hub(monkeypatch):
    def unreachable(hub, split):
        raise InputError("the Hub can't be reached")

    monkeypatch.setattr("snellen.datasets.sources.hub._from_hub", unreachable)


class Shell:
    """The command line, in a folder of its own."""

    def __init__(self, folder, capsys):
        self.folder, self._capsys = folder, capsys
        self.out = self.err = ""

    def __call__(self, *arguments):
        status = main([*map(str, arguments), "--store", str(self.folder / "store")])
        self.out, self.err = self._capsys.readouterr()
        return status

    def write(self, name, content):
        """A list is written as JSON Lines, and a dict as JSON."""
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return name

    def stored(self, *arguments, status=0):
        assert self(*arguments, "--json") == status, self.err
        return load_run(self.folder / "store", json.loads(self.out)["runs"][0]["id"])

    def imported(self, file, benchmark, *options, status=0):
        return self.stored("import", file, "--benchmark", benchmark, *options, status=status)

    def refusal(self, *arguments):
        assert self(*arguments) == 2
        assert not self.out
        return self.err


@pytest.fixture
def shell(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell(tmp_path, capsys)
