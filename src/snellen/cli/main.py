"""The `snellen` command: its subcommands, and how errors become exit statuses."""

import gc
import io
import logging
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, Parameter

from snellen.cli import catalogue, comparing, files, managing, pages, running, stored
from snellen.cli.advice import advice_for, refuse_fractions
from snellen.cli.arguments import BAD_INPUT, INTERRUPTED
from snellen.cli.streams import ignore_closed_pipes
from snellen.core.errors import InputError
from snellen.core.printable import printable


def _version() -> str:
    from importlib.metadata import version

    return version("snellen")


app = App(
    name="snellen",
    help="""Measure how well multimodal language models see, under one stated protocol.

    Example: snellen run eyechart -m openai:gpt-4o --limit 40
    """,
    help_format="plaintext",
    version=_version,
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_value",
    exit_on_error=False,
    print_error=False,
    suppress_keyboard_interrupt=False,
)
_COMMANDS: dict[str, Callable[..., int]] = {
    "run": running.run,
    "audit": running.audit,
    "shift": running.shift,
    "show": stored.show,
    "score": stored.score,
    "check-judge": stored.check_judge,
    "reflect": stored.reflect,
    "compare": comparing.compare,
    "review": stored.review,
    "report": files.report,
    "view": pages.view,
    "annotate": pages.annotate,
    "import": files.import_file,
    "export": files.export,
    "rename": managing.rename,
    "tag": managing.tag,
    "delete": managing.delete,
    "copy": managing.copy,
    "check": catalogue.check,
    "fetch": catalogue.fetch,
    "list": catalogue.list_names,
}
for _order, (_name, _command) in enumerate(_COMMANDS.items()):
    app.command(_command, name=_name, sort_key=_order)
app.register_install_completion_command(help="Set up completion for bash, zsh or fish.")


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kind = "warning: " if record.levelno >= logging.WARNING else ""
        print(kind + printable(record.getMessage()), file=sys.stderr)


def command() -> int:
    """The entry point of the process. Returns the exit status."""
    gc.set_threshold(50_000)  # The many small records have no cycles, so collect less often.
    ignore_closed_pipes()
    status = main()
    gc.freeze()  # Skips the garbage collection at exit.
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log, handler = logging.getLogger("snellen"), _StderrHandler()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        refuse_fractions(arguments)
        status: int | None = app(arguments)
        sys.stdout.flush()
    except CycloptsError as error:
        print(f"error: {printable(advice_for(arguments) or str(error))}", file=sys.stderr)
        return BAD_INPUT
    except InputError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return BAD_INPUT
    except MemoryError:
        print("error: out of memory. The replies so far are kept.", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("Interrupted. The replies so far are kept for the next run.", file=sys.stderr)
        return INTERRUPTED
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(printable(f"error: {where}{error.strerror or error}"), file=sys.stderr)
        return BAD_INPUT
    finally:
        log.removeHandler(handler)
    return status or 0
