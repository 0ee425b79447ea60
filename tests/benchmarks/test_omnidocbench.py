from tests.benchmarks.examples.omnidocbench import EXAMPLES

MODEL = "py:tests.pins.compute:answers_b"


def test_a_run_names_the_command_that_writes_its_pages(cli, tmp_path):
    outcome = cli("run", "omnidocbench", "-m", MODEL, "--data", EXAMPLES[0].write(tmp_path / "d"))
    command = outcome.out.partition("For its own evaluator: snellen ")[2].partition("\n")[0]
    assert cli(*command.split()).status == 0
    pages = {file.name: file.read_text() for file in (tmp_path / "OUT").iterdir()}
    assert pages == {"report.pdf_11.md": "B", "page-d156.md": "B"}


def test_an_earlier_version_needs_a_copy(cli):
    outcome = cli("run", "omnidocbench", "-m", MODEL, "--split", "v1.5")
    assert (outcome.status, "Pass a copy of v1.5 with --data" in outcome.err) == (2, True)
