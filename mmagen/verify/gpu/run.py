"""Assembles the trials, runs them, and reports."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from intrinsics import Availability, Catalog, QueryError
from intrinsics.base.wording import counted
from intrinsics.language.values import Values
from mmagen.emitters.common.job import Job
from mmagen.io.files import replace_all
from mmagen.toolchain.assembler import Assembler
from mmagen.toolchain.pool import Pool
from mmagen.toolchain.tools import ToolError
from mmagen.verify.findings import Disagreement, Outcome
from mmagen.verify.gpu import programs, recording
from mmagen.verify.gpu.compiled import BATCH, CompiledRun, command_for
from mmagen.verify.gpu.compilers import Compilers
from mmagen.verify.gpu.device import Device, LaunchError
from mmagen.verify.gpu.kernels import module
from mmagen.verify.gpu.trials import Planner, Trial


def _pair(
    device: Device, assembler: Assembler, catalog: Catalog, version: str | None
) -> Availability:
    """The GPU's target with the most features, in the newest version that ptxas knows."""
    isa = catalog.isa
    for name in (f"{device.capability}a", device.capability):
        with suppress(QueryError):
            for pair in reversed(list(isa.pairs([isa.target(name).name], version and [version]))):
                if assembler.knows(pair):
                    return isa.just(pair)
    raise ToolError(f"{assembler.tool} or the definitions do not know the {device.name}")


def verify(
    device: Device,
    assembler: Assembler,
    job: Job,
    wanted: Callable[[Values], bool],
    pool: Pool,
    *,
    record: str | None,
    compilers: Compilers,
) -> Outcome:
    catalog = job.truth
    here = _pair(device, assembler, catalog, job.version)
    (pair,) = here
    available = catalog.filter(target=pair[0], ptx=pair[1])
    planner, outcome = Planner(available), Outcome(assembler.tool, "instruction", catalog.isa)
    forms = [form for form in available if wanted(form.attributes)]
    trials = [trial for form in forms for trial in planner.trials(form)]
    if not trials:
        raise ToolError(f"none of these forms can be run on the {device.name}")
    routes, missing = compilers.find_routes(job, assembler, pair)
    batches = [trials[start : start + BATCH] for start in range(0, len(trials), BATCH)]

    def assembled(batch: list[Trial]) -> bytes:
        return assembler.binary(module([each.kernel for each in batch], here), pair[0])

    def disagree(trial: Trial, cause: str, detail: str) -> None:
        command = command_for(trial.form)
        cause = f"{trial.form.family}: {cause} {trial.note}".rstrip()
        source = f"{detail}, with the constants {dict(trial.constants)}"
        outcome.disagreements.append(Disagreement(cause, trial.form.id, pair, command, source))

    ran: list[Trial] = []
    unrecorded, entries = recording.sample(forms) if record else set(), []
    try:
        for batch, binary in zip(batches, pool.map("ptxas", assembled, batches), strict=True):
            launches = [(each.kernel.lanes, each.kernel.buffer()) for each in batch]
            for buffer, trial in zip(device.run(binary, launches), batch, strict=True):
                ran.append(trial)
                if fault := trial.fault(buffer):
                    disagree(trial, "a wrong result", fault)
                if trial.form in unrecorded and trial.constants.get("scale_d", 1):
                    unrecorded.remove(trial.form)
                    entries.append(
                        json.dumps(recording.entry(trial, buffer), separators=(",", ":"))
                    )
    except LaunchError as error:
        disagree(
            trials[min(len(ran), len(trials) - 1)],
            "the GPU stopped, and so did the run",
            str(error),
        )
    if record:
        head = json.dumps({"device": device.name, "target": pair[0], "ptx": pair[1]})
        replace_all({Path(record): "\n".join([head, *entries, ""]).encode()})
    used = {step.form for trial in ran for step in trial.kernel.steps}
    for title, chosen in (("ran", used.__contains__), ("did not run", lambda f: f not in used)):
        if counts := Counter(form.family for form in forms if chosen(form)):
            outcome.notes.append(
                f"{title} " + ", ".join(f"{n:,} {name}" for name, n in counts.items())
            )
    if anchored := {trial.form for trial in ran if trial.note}:
        outcome.notes.append(f"{counted(len(anchored), 'form')} also ran on inputs from tile loads")
    outcome.tried = (
        f"{len(used & set(forms)):,} of {counted(len(forms), 'form')} of {pair[0]} "
        f"in PTX {pair[1]}, in {counted(len(ran), 'kernel')} on the {device.name}"
    )
    if len(ran) == len(trials):
        run = CompiledRun(device, assembler, here, pool, outcome)
        run.verify(programs.plan_programs(trials), routes)
    else:
        missing.append("did not run compiled code, as the GPU had stopped")
    outcome.notes += missing
    return outcome
