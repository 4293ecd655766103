"""`mmagen compute`: the D that a target gives, bit for bit. Only running it imports NumPy."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from intrinsics import Catalog, Error, Form
from intrinsics.analysis.combinations import find_product
from intrinsics.audit.auditor import Auditor
from intrinsics.audit.judge import Judge
from intrinsics.audit.questions import answer_question
from intrinsics.execution.facts import require_numpy
from intrinsics.execution.multiply import SATURATE
from intrinsics.execution.precision import describe_precision
from intrinsics.language.values import Value
from intrinsics.model.release import DEFAULT_RELEASE
from intrinsics.model.roles import OperandRole
from intrinsics.model.selection import Selection
from mmagen.commands.shared import flags
from mmagen.commands.shared.choice import load_catalog, read_selections
from mmagen.commands.shared.question import read_question
from mmagen.commands.shared.settings import parse_boolean, parse_settings
from mmagen.io.console import make_printable
from mmagen.io.files import replace_all
from mmagen.io.ownership import ARRAY, require_apart, require_writable

if TYPE_CHECKING:
    from intrinsics.execution.compute import Computation
    from intrinsics.execution.numbers import Array

# Each is also the name of its argument.
ROLES = (OperandRole.A, OperandRole.B, OperandRole.C, OperandRole.SCALE_A, OperandRole.SCALE_B)


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_defs(parser)
    parser.add_argument("form", metavar="FORM", help="an id, an intrinsic or an instruction")
    parser.add_argument("a", metavar="A.npy", help="M x K; a sparse A with its zeros")
    parser.add_argument("b", metavar="B.npy", help="K x N")
    parser.add_argument("c", metavar="C.npy", help="M x N; leading axes make a stack of tiles")
    flags.add_target(parser, several="show how far two differ")
    parser.add_argument("-o", "--output", metavar="D.npy", help="default: print D")
    parser.add_argument("--scale-a", metavar="FILE", help="block scale: M x the factors of a row")
    parser.add_argument("--scale-b", metavar="FILE", help="the factors of a column x N")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="what a descriptor chooses: a, b, d, scale or saturate",
    )
    parser.add_argument("--round", action="store_true", help="round the inputs to their types")
    flags.add_force(parser)
    flags.add_format(parser, "text", "json")


def _find_form(text: str, catalog: Catalog, selection: Selection) -> Form:
    judge = Judge(catalog, catalog.find_release(DEFAULT_RELEASE))
    verdict, *others = answer_question(text, Auditor(judge, selection))
    if others:
        raise Error("give one instruction, not several")
    if verdict.errors or not verdict.form:
        reasons = "; ".join(verdict.errors) or verdict.unchecked
        raise Error(f"cannot compute {verdict.opcode[:200]}: {reasons}")
    # An intrinsic or a mnemonic may leave a choice of types, which would change the answer.
    meant = [verdict.form, *(f for f in verdict.others if f.availability & selection.pairs)]
    if len({find_product(form) or form.table for form in meant}) > 1:
        raise Error(f"this may mean several forms; give an id, such as {verdict.form.id}")
    return verdict.form


def _read_settings(arguments: Namespace) -> dict[str, Value]:
    written = parse_settings(arguments.set, "--set")
    return {
        name: parse_boolean(name, text) if name == SATURATE else text.lower()
        for name, text in written.items()
    }


def _compute(
    catalog: Catalog, selections: list[Selection], arguments: Namespace
) -> dict[Computation, Array]:
    from intrinsics.execution.compute import MatrixError, plan_computation
    from mmagen.io.arrays import read_array

    text, settings = read_question([arguments.form]), _read_settings(arguments)
    forms = [_find_form(text, catalog, each) for each in selections]
    paths = {role: path for role in ROLES if (path := getattr(arguments, role.value)) is not None}
    arrays = {role: read_array(path) for role, path in paths.items()}
    if arguments.output:
        inputs = [*map(Path, paths.values()), *catalog.inputs]
        require_apart("-o", Path(arguments.output), inputs, "an input")
    try:
        plans = [
            plan_computation(
                catalog.facts.find_arithmetic, form, str(each.target), arrays, settings
            )
            for form, each in zip(forms, selections, strict=True)
        ]
        return {plan: plan.run(arguments.round) for plan in plans}
    except MatrixError as error:
        raise Error(f"{paths[error.role]}: {error}") from None


def _describe_plan(plan: Computation) -> dict[str, str]:
    return {
        "target": plan.target,
        "form": plan.form.id,
        "precision": describe_precision(plan.rule, plan.multiply, plan.form.definition.scope),
        "evidence": plan.rule.evidence,
    }


def run(arguments: Namespace) -> int:
    if not 1 <= len(arguments.target or ()) <= 2:
        raise Error("the result depends on the chip: give one --target, or two to compare them")
    require_numpy()
    import numpy as np

    from mmagen.emitters.views import results as view
    from mmagen.io.arrays import format_array

    catalog = load_catalog(arguments, lazily=True)
    selections = read_selections(catalog, arguments)
    computed = _compute(catalog, [selections[name] for name in arguments.target], arguments)
    results, plans = list(computed.values()), list(map(_describe_plan, computed))
    if arguments.output:
        require_writable(Path(arguments.output), ARRAY, force=arguments.force)
        whole = np.stack(results) if results[1:] else results[0]
        replace_all({Path(arguments.output): format_array(whole)})
    comparison = view.compare_results(*results) if results[1:] else None
    if arguments.format == "json":
        print(json.dumps({"targets": plans, "comparison": comparison}))
    else:
        for each in plans:
            line = f"{each['target']}: {each['precision']} ({each['evidence']})"
            print(make_printable(line), file=sys.stderr)
        if comparison:
            print(make_printable(view.format_comparison(comparison, arguments.target)))
        elif not arguments.output:
            print(view.format_result(results[0]))
    return 0
