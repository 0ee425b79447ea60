"""Style shift: one benchmark with its images as they are, and then in each of some styles."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from snellen.asking.prompts import find_prompt
from snellen.asking.styles import instruction_for, styles
from snellen.asking.treatments import EDITED, treatment_warnings, with_versions
from snellen.calls.callers import Callers
from snellen.core.errors import InputError, unknown_name
from snellen.core.options import Execution, Options
from snellen.datasets.formats.text import read_text
from snellen.planning.plan import Plan, Planner
from snellen.running.config import read_config
from snellen.running.editing import EditedJob, Editor
from snellen.running.evaluate import BenchmarkName, to_benchmark
from snellen.running.execute import distinct
from snellen.running.job import Job
from snellen.running.models import to_judge, to_spec
from snellen.running.named_models import open_models
from snellen.running.unused_flags import warn_of_unused, warn_of_unused_in_run
from snellen.scoring.verdicts import covers
from snellen.store.experiments import write_manifest

ORIGINAL = "original"


class StyleSetting(Struct, frozen=True):
    style: str
    spe: bool = False


class ShiftPlan(Struct, frozen=True):
    settings: dict[Job, StyleSetting]
    editor: Editor | None

    @property
    def jobs(self) -> list[Job]:
        return list(self.settings)

    def save(self, store: Path) -> None:
        """Write the manifest."""
        write_manifest(store, "shift", [(job.id, each) for job, each in self.settings.items()], {})


def plan_shift(
    benchmark: BenchmarkName,
    models: Sequence[Any],
    options: Options,
    execution: Execution,
    *,
    names: Sequence[str] = (),
    spe: bool = False,
    editor: str | None = None,
) -> ShiftPlan:
    names = list(dict.fromkeys((*names, *options.treatment)))
    if editor and not names:
        raise InputError("edits cost money, so --editor needs each style named with --style")
    config = read_config()
    painter = Editor(to_spec(editor, config), execution.store) if editor else None
    planner = Planner(to_benchmark(benchmark), to_judge(options, execution))
    base = planner.plan(dataclasses.replace(options, treatment=()))
    _check(base, spe)
    plans = {StyleSetting(ORIGINAL): base}
    for name in names or styles():
        style, plan = _restyled(base, name, painter)
        if StyleSetting(style) in plans:
            raise InputError(f'{name}: the name "{style}" is taken. Rename the file.')
        plans[StyleSetting(style)] = plan
    treatments = [each for plan in plans.values() for each in plan.protocol.treatments]
    for warning in (*base.warnings, *treatment_warnings(treatments, base.cases)):
        logging.getLogger("snellen").warning("%s", warning)
    if spe:
        prompt = find_prompt("spe", base.protocol.prompt)
        plans |= {
            StyleSetting(each.style, True): replace(
                plan, protocol=replace(plan.protocol, prompt=prompt)
            )
            for each, plan in plans.items()
        }
    callers = Callers(execution)
    if painter:
        callers.of(painter)  # It refuses a budget that can't be kept, before any call.
    settings = {
        (EditedJob if plan.protocol.editor else Job)(plan, model, callers): setting
        for model in distinct(open_models(models, callers), [base])
        for setting, plan in plans.items()
    }
    warn_of_unused(options, list(settings))
    # An editor has a price, even where the models have none.
    warn_of_unused_in_run(execution, list(settings), [painter] if painter else [])
    return ShiftPlan(settings, painter)


def _check(base: Plan, spe: bool) -> None:
    protocol, rubric = base.protocol, base.protocol.rubric
    if protocol.prompt_search:
        raise InputError(
            "a drop needs one prompt for all styles: find it with `snellen run --prompt best`, "
            "and name it with --prompt"
        )
    if "blind" in protocol.treatments or not any(case.item.all_media for case in base.cases):
        raise InputError(f"{protocol.benchmark} shows no images here, so none can be restyled")
    if not any(case.gold for case in base.cases):
        raise InputError(f"{protocol.benchmark} has no gold answers, and a drop needs them")
    decides = rubric and rubric.score == "score" and rubric.verdict != "option"
    if rubric and decides and not protocol.judge and any(covers(rubric, c) for c in base.cases):
        raise InputError(f"{protocol.benchmark} has no score without a judge: pass --judge")
    if spe and protocol.prompt.name == "spe":
        raise InputError("--spe runs with and without the prompt spe: leave out --prompt spe")


def _restyled(base: Plan, name: str, editor: Editor | None) -> tuple[str, Plan]:
    """For an editor, `name` may also be a file that holds an instruction."""
    if name in styles():
        instruction = instruction_for(name)
    elif editor and Path(name).is_file():
        if not (instruction := read_text(Path(name)).replace("\r\n", "\n").strip()):
            raise InputError(f"{name}: the instruction is empty")
        name = Path(name).stem
    else:
        raise unknown_name("style", name, styles())
    protocol = base.protocol
    if editor:
        protocol = replace(protocol, editor=editor.name, edit_instruction=instruction)
    added = (f"{name}@{EDITED}",) if editor else with_versions([name])
    protocol = replace(protocol, treatments=(*protocol.treatments, *added))
    warnings = base.warnings + treatment_warnings(added, base.cases)
    return name, replace(base, protocol=protocol, warnings=warnings)
