"""Which format a result file is in, detected from its content."""

from pathlib import Path

from msgspec.structs import replace

from snellen.core.errors import InputError
from snellen.datasets.formats import gzipped
from snellen.datasets.formats.tables import read_rows
from snellen.datasets.formats.text import open_file
from snellen.interchange.readers import (
    evalscope,
    exported,
    inspect,
    llava,
    lmms_eval,
    math_vision,
    mme,
    mmmu,
    plain,
    tempcompass,
    vlmevalkit,
)
from snellen.interchange.readers.benchlmm import read_styles
from snellen.interchange.readers.blink import read_outputs
from snellen.interchange.readers.graded import read_mm_vet, read_vlmevalkit
from snellen.interchange.readers.wimmelbench import read_wimmelbench
from snellen.interchange.recorded import Recorded

_HEADER = (*plain.IDS, *plain.REPLIES, "question", "answer", "doc_id")
# The most specific readers come first.
_READERS = (
    exported.read,
    lmms_eval.read,
    evalscope.read,
    math_vision.read,
    read_mm_vet,
    read_vlmevalkit,
    vlmevalkit.read,
    mmmu.read,
    llava.read,
    plain.read,
)


def recognise(path: Path) -> Recorded | list[str]:
    """Read a result file or folder. For an unknown format, return its column or file names."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if (
        found := evalscope.read_run(path)
        or mme.read_folder(path)
        or read_outputs(path)
        or read_styles(path)
        or read_wimmelbench(path)
    ):
        return found
    if path.is_dir():
        return mmmu.read_folder(path) or sorted(each.name for each in path.iterdir())
    with open_file(path) as file:
        is_gzipped = file.read(2) == gzipped.START
    unpacked = gzipped.unpacked(path) if is_gzipped else path
    if found := inspect.read_log(path, unpacked) or tempcompass.read_file(path, unpacked):
        return found
    # Readers find the model's name, and the files beside this one, by its name without `.gz`.
    table = replace(read_rows(path, _HEADER), source=str(gzipped.without_gz(path)))
    readings = (read(table) for read in (*_READERS, mmmu.read_answers))
    return next(filter(None, readings), None) or list(table.columns)


def read_results(path: Path) -> Recorded:
    found = recognise(path)
    if isinstance(found, list) and (logs := lmms_eval.logs_of(path)):
        if len(logs) > 1:
            names = ", ".join(log.name for log in logs[:20])
            raise InputError(f"{path}: name one of lmms-eval's sample logs: {names}.")
        found = recognise(path := logs[0])
    if isinstance(found, list):
        names = ", ".join(name[:60] for name in found[:20]) or "nothing"
        if path.is_dir():
            raise InputError(
                f"{path}: it has neither MMMU's SUBJECT/output.json nor MME's CATEGORY.txt. "
                f"Name one result file. It holds: {names}."
            )
        raise InputError(
            f"{path}: these are not results of VLMEvalKit, lmms-eval, Inspect, EvalScope, MMMU, "
            "MME, MATH-V or LLaVA. "
            f'Any other file needs the columns "id" and "reply". Columns found: {names}.'
        )
    if not any(record.outcomes for record in found.records):
        raise InputError("\n".join((f"{path}: it holds no replies", *found.warnings)))
    return found
