"""The lit suite: that llc selects each form, and refuses it beyond its limits."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from intrinsics.dialects.ptx import llc_flags
from intrinsics.model.isa import Pair
from mmagen.emitters.common.calls import plain_call, refusal
from mmagen.emitters.common.job import Files, Job
from mmagen.emitters.common.lit import REBUILT_FEATURE, configuration
from mmagen.emitters.common.render import render
from mmagen.emitters.nvptx import lit_convergence, lit_plan
from mmagen.emitters.nvptx.lit_function import legal_calls
from mmagen.emitters.nvptx.predicates import version_number

FOLDER = "tests/nvptx"


class Run(NamedTuple):
    """One way to call llc."""

    target: str
    version: str

    @property
    def name(self) -> str:
        return f"{self.target}-ptx{version_number(self.version)}"

    @property
    def flags(self) -> str:
        return llc_flags((self.target, self.version))


def _features(job: Job, rebuilt: bool, pairs: Iterable[Pair]) -> list[str]:
    """What a test REQUIRES. Asked for an unknown version, llc would warn and carry on."""
    features = [REBUILT_FEATURE] if rebuilt else []
    for target, version in pairs:
        if (target, version) not in job.release.known:
            features += [f"llc-{target}", f"llc-ptx{version_number(version)}"]
    return list(dict.fromkeys(features))


def _folder(rebuilt: bool) -> str:
    return f"{FOLDER}/rebuilt" if rebuilt else FOLDER


def _selection_tests(job: Job) -> Files:
    files = {}
    for rebuilt, plan in zip((False, True), lit_plan.selections(job), strict=True):
        for pair, forms in plan.items():
            run, pairs = Run(*pair), job.isa.just(pair)
            files[f"{_folder(rebuilt)}/{run.name}.ll"] = render(
                "select.ll.jinja",
                job,
                features=_features(job, rebuilt, [pair]),
                run=run,
                functions=[
                    legal_calls(form, binding, form.printed_in(pairs))
                    for form in forms
                    for binding in form.intrinsics
                ],
            )
    return files


def _limit_tests(job: Job) -> Files:
    files = {}
    for rebuilt, limits in lit_plan.limits(job):
        form = limits[0].form
        edges = []
        for _, inside, outside in limits:
            opcode = form.printed_in(job.isa.just(inside))
            edges.append((Run(*inside), Run(*outside), opcode))
        pairs = [pair for limit in limits for pair in (limit.inside, limit.outside)]
        name = re.sub(r"\W+", "-", form.id.replace(".sync.aligned", ""))
        files[f"{_folder(rebuilt)}/limits/{name}.ll"] = render(
            "limit.ll.jinja",
            job,
            features=_features(job, rebuilt, pairs),
            form=form,
            edges=edges,
            function=plain_call(form.intrinsics[0]),
            refusal=refusal(form, form.intrinsics[0]),
        )
    return files


def _immediate_tests(job: Job) -> Files:
    groups: dict[bool, list[object]] = {}
    for name, (form, *_) in job.catalog.by_intrinsic.items():
        binding = next(each for each in form.intrinsics if each.name == name)
        lacking = not job.release.ships(form)
        if lacking and not form.needs_records:  # no llc would have it
            continue
        for slot in binding.signature.immediates:
            if slot.ranged:
                case = (
                    binding.callee,
                    plain_call(binding, **{slot.name: slot.bounds[1]}),
                    slot.bounds,
                )
                groups.setdefault(lacking, []).append(case)
    return {
        f"{_folder(rebuilt)}/limits/immediates.ll": render(
            "immediates.ll.jinja",
            job,
            features=_features(job, rebuilt, []),
            cases=found,
        )
        for rebuilt, found in groups.items()
    }


def _convergence_tests(job: Job) -> Files:
    files = {}
    for rebuilt, found in zip((False, True), lit_convergence.plan_cases(job), strict=True):
        if found:
            files[f"{_folder(rebuilt)}/convergent.ll"] = render(
                "convergent.ll.jinja", job, features=_features(job, rebuilt, []), cases=found
            )
    return files


def cases(job: Job) -> Files:
    files = _selection_tests(job)
    # The limits lie on other targets and versions than a chosen one, and opt asks for none.
    if not (job.target or job.version):
        files |= _limit_tests(job) | _immediate_tests(job)
        if not job.stock:  # which has the release's faults, this one among them
            files |= _convergence_tests(job)
    return files


def in_tree(job: Job) -> Files:
    """The suite as a folder among LLVM's own tests."""
    files = {name.removeprefix(f"{FOLDER}/"): text for name, text in cases(job).items()}
    return files | {"lit.local.cfg": render("lit.local.cfg.jinja", job, rebuilt=REBUILT_FEATURE)}


def emit(job: Job) -> Files:
    return cases(job) | configuration(job)
