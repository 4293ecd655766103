"""Our lane maps against those that MLIR's vector-to-GPU pass derives itself."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterator
from itertools import product

from intrinsics import Form
from intrinsics.analysis.combinations import Combination, find_plain_combination
from intrinsics.base.errors import Text
from intrinsics.base.wording import format_count
from intrinsics.language.compiler import compile_expression
from intrinsics.language.values import INTEGER, Encoding, Scope, variable
from intrinsics.model.roles import MATRICES
from mmagen.emitters.common.job import Job
from mmagen.emitters.nvptx import mlir
from mmagen.toolchain.pool import Pool
from mmagen.toolchain.tools import Tool, ToolError, execute
from mmagen.verify.findings import Disagreement, Outcome

LOCAL = "--mlir-print-local-scope"
PASS = "--pass-pipeline=builtin.module(func.func(convert-vector-to-gpu{use-nvgpu=true}))"
SHARED = ", #gpu.address_space<workgroup>"
SCOPE = Scope({}, {}, {name: variable(name, INTEGER) for name in ("d0", "d1")})
# Where A and B lie, and whether B is stored k x n.
SETTINGS = (("", False), (SHARED, False), (SHARED, True))

Map = Callable[[int, int], tuple[int, ...]]


def parse_affine_map(results: str) -> Map:
    """Return a map as a function. MLIR's expressions are ours, with other words for operators."""
    text = results.replace("floordiv", "//").replace("mod", "%").replace("s0", "d0")
    parts = [compile_expression(Text.from_argument(each, "map"), SCOPE) for each in text.split(",")]
    return lambda d0, d1: tuple(each.evaluate({"d0": d0, "d1": d1}) for each in parts)


def _find_comparable(form: Form) -> Combination | None:
    """Return None unless MLIR has such a multiply: a dense one, held in registers."""
    found, operands = find_plain_combination(form), list(map(form.find_operand, MATRICES))
    if not found or not all(each and each.name in form.layouts for each in operands):
        return None
    a, b, c, d = found.types
    return found if a == b and c == d else None


def format_contraction(form: Form, combination: Combination, memory: str, transposed: bool) -> str:
    """Return an MLIR function that reads A, B and C, multiplies them and writes the result."""
    m, n, k = combination.sizes
    types = form.definition.scope.types
    elements = {name: types[each] for name, each in zip("abc", combination.types, strict=False)}
    scalar = {name: each.names.get("mlir", f"i{each.bits}") for name, each in elements.items()}
    vector = {"a": f"{m}x{k}", "b": f"{n}x{k}", "c": f"{m}x{n}"}
    stored = vector | ({"b": f"{k}x{n}"} if transposed else {})
    space = {"a": memory, "b": memory, "c": ""}
    memref = {x: f"memref<{stored[x]}x{scalar[x]}{space[x]}>" for x in "abc"}
    vector = {x: f"vector<{vector[x]}x{scalar[x]}>" for x in "abc"}
    lines = [f"func.func @f({', '.join(f'%p{x}: {memref[x]}' for x in 'abc')}) {{"]
    lines.append("%z = arith.constant 0 : index")
    for x in "abc":
        turn = ""
        if transposed and x == "b":
            turn = ", permutation_map = affine_map<(k, n) -> (n, k)>"
        zero = "0.0" if elements[x].encoding is Encoding.FLOAT else "0"
        lines += [
            f"%pad{x} = arith.constant {zero} : {scalar[x]}",
            f"%{x} = vector.transfer_read %p{x}[%z, %z], %pad{x} "
            f"{{in_bounds = [true, true]{turn}}} : {memref[x]}, {vector[x]}",
        ]
    maps = ", ".join(f"affine_map<(m, n, k) -> ({each})>" for each in ("m, k", "n, k", "m, n"))
    lines += [
        f"%d = vector.contract {{indexing_maps = [{maps}], "
        'iterator_types = ["parallel", "parallel", "reduction"]} '
        f"%a, %b, %c : {vector['a']}, {vector['b']} into {vector['c']}",
        f"vector.transfer_write %d, %pc[%z, %z] {{in_bounds = [true, true]}} : "
        f"{vector['c']}, {memref['c']}",
    ]
    return "\n  ".join([*lines, "return"]) + "\n}\n"


def _read_map(text: str, key: str) -> Map:
    found = re.search(rf"\b{key} = affine_map<\([^)]*\) -> \(([^>]*)\)>", text)
    return parse_affine_map(found[1]) if found else lambda d0, d1: ()


def _compare_maps(
    output: str, ours: dict[str, str], transposed: bool
) -> Iterator[tuple[str, bool]]:
    """Yield what was compared, and whether it agrees. `ours` is each operand's attribute."""
    indexes = dict(re.findall(r"(%\w+) = affine.apply affine_map<.*? -> \((.*)\)>", output))
    accesses = r"(vector.load|nvgpu.ldmatrix|vector.store %\w+,) %arg(\d)\[(%\w+), (%\w+)\](.*)"
    registers: dict[str, list[tuple[Map, str]]] = {}
    for operation, number, row, col, rest in re.findall(accesses, output):
        name = "d" if "store" in operation else "abc"[int(number)]
        theirs = parse_affine_map(f"{indexes.get(row, 0)},{indexes.get(col, 0)}")
        if operation != "nvgpu.ldmatrix":
            registers.setdefault(name, []).append((theirs, rest.rpartition(", ")[2]))
            continue
        order = "col_major" if name == "b" and not transposed else "row_major"
        load = ours[name].partition(f"ldmatrix_{order} = ")[2].partition("}")[0]
        tiles, turned = re.findall(r"numTiles = (\d+) : i32, transpose = (\w+)", rest)[0]
        same = f"numTiles = {tiles} : i64, transpose = {turned}" in load
        mine, lanes = _read_map(load, "laneMap"), range(8 * int(tiles))
        yield f"ldmatrix of {name}", same and all(mine(n, 0) == theirs(n, 0) for n in lanes)
    if transposed:
        return
    for name, loads in registers.items():
        mine, kind = _read_map(ours[name], "map"), loads[0][1]
        run = int(re.findall(r"\d+", kind)[0])
        same = f"numRegisters = {len(loads)} : i64, registerType = {kind}" in ours[name]
        for lane, (index, (theirs, _)), step in product(range(32), enumerate(loads), range(run)):
            row, col = theirs(lane, 0)
            same = same and mine(lane, index * run + step) == (row, col + step)
        yield f"map of {name}", same


def verify(tool: Tool, job: Job, pool: Pool, timeout: float) -> Outcome:
    outcome = Outcome(tool, "instruction", job.isa)
    done = execute([tool.path, LOCAL], mlir.emit(job)[mlir.PATH], timeout)
    if done.returncode:
        raise ToolError(f"{tool} does not parse {mlir.PATH}: {done.stderr[:400]}")
    parsed = {
        id: dict(each.split(" = ", 1) for each in text.split("mmagen.")[1:])
        for id, text in re.findall(r'module @"?([^ "]+)"? attributes (.*)', done.stdout)
    }
    combinations = {form: each for form in job.catalog if (each := _find_comparable(form))}

    def compare(form: Form) -> tuple[int, list[Disagreement]]:
        count, found = 0, []
        for memory, transposed in SETTINGS:
            source = format_contraction(form, combinations[form], memory, transposed)
            done = execute([tool.path, PASS, LOCAL], source, timeout)
            results = [("crash", False)] if done.returncode not in (0, 1) else []
            if "nvgpu.mma.sync" in done.stdout:
                ours = {form.operand(n).role.value: text for n, text in parsed[form.id].items()}
                results += _compare_maps(done.stdout, ours, transposed)
            count += len(results)
            command = shlex.join([str(tool.path), PASS, LOCAL, "case.mlir"])
            pair = list(form.availability or job.pairs)[-1]
            found += [
                Disagreement(f"MLIR has another {what}", form.id, pair, command, source)
                for what, same in results
                if not same
            ]
        return count, found

    results = pool.map("mlir-opt", compare, list(combinations))
    compared = [count for count, _ in results if count]
    if not compared:
        raise ToolError(f"{tool} derives no map for any of these forms")
    outcome.disagreements += [each for _, found in results for each in found]
    outcome.tried = (
        f"parsed the fragments of {format_count(len(parsed), 'form')}; MLIR derives maps for "
        f"{len(compared)} of them, {sum(compared)} in all"
    )
    return outcome
