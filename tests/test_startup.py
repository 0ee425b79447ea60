import subprocess
import sys

from tests.support.openai_server import OpenAIServer

HEAVY = {"PIL", "aiohttp", "datasets", "jinja2", "matplotlib", "numpy", "pyarrow", "torch"}


def test_help_loads_no_heavy_library():
    code = (
        "import sys; from snellen.cli.main import main; main(['run', '--help'])\n"
        "print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "--model" in done.stdout
    assert HEAVY & set(done.stderr.split()) == set()


def test_a_run_beside_a_server_loads_only_the_libraries_that_it_uses(tmp_path):
    items = tmp_path / "items.jsonl"
    items.write_text('{"question": "Which?", "options": ["x", "y"], "answer": "A"}\n')
    code = (
        "import sys; from snellen.cli.main import main; assert main(sys.argv[1:]) == 0\n"
        "print(*sys.modules, file=sys.stderr)"
    )
    with OpenAIServer() as server:
        flags = ["-m", f"openai:m,base_url={server.url}", "--store", tmp_path / "store", "--json"]
        command = [sys.executable, "-c", code, "run", items, *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert HEAVY & set(done.stderr.split()) == {"PIL", "aiohttp"}
