import pytest

from tests.support.commands import write_rows
from tests.support.kinds import rows_of, run_kind

OPTIONS = {"options": ["cat", "cow", "dog"]}


@pytest.mark.parametrize(
    ("kind", "golds", "replies", "columns"),
    [
        ("fields", [{"total": 9}] * 2, ["Total: $9", '{"bill": {"total": 9}}'], {}),
        ("set", [["A", "C"]] * 2, ["A, C", "A"], OPTIONS),
        ("class", ["cat", "dog"], ["A cat.", "cat"], {}),
    ],
)
def test_imported_replies_score_as_the_run_did(cli, tmp_path, kind, golds, replies, columns):
    run = run_kind(tmp_path, golds, replies, columns=columns, kind=kind)
    assert run.value >= 50
    cli("export", run.id, "--store", "store", "-o", "run.jsonl")
    assert cli("import", "run.jsonl", "--json").run["metrics"] == run.metrics
    cli("export", run.id, "--store", "store", "-o", "run.csv")
    write_rows(tmp_path / "data.jsonl", rows_of(golds, **columns))
    (tmp_path / "m.toml").write_text(f'path = "data.jsonl"\nkind = "{kind}"')
    assert cli("import", "run.csv", "--benchmark", "m.toml", "--json").run["metrics"] == run.metrics
