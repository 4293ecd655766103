"""What `verify gpu` sends through users' compilers, as far as that goes without a GPU."""

import json
import re

import pytest
from support import WITHOUT_OVERLAPS, mmagen, written

import intrinsics
from mmagen.emitters.common.job import Job
from mmagen.verify.gpu.compilers import Compilers
from mmagen.verify.gpu.kernels import format_module
from mmagen.verify.gpu.planner import Planner
from mmagen.verify.gpu.programs import LANES_INSIDE, plan_programs

PAIR = ("sm_90a", "9.5")
AT_RISK = """shape == m16n8k32 and family == mma and a == e4m3 and b == a and d == f32
    or shape == m16n16k16 and family == wmma.mma and a == bf16"""


def programs_for(catalog, where):
    available = catalog.filter(target=PAIR[0])
    planner = Planner(available)
    return plan_programs(
        t for form in available.filter(where=where) for t in planner.plan_trials(form)
    )


def routes_for(catalog, assembler_for):
    job = Job(
        catalog.keep_isa(catalog.isa), catalog.find_release(22), catalog.select(None, None, None)
    )
    routes, notes = Compilers().find_routes(job, assembler_for(PAIR[0]), PAIR)
    assert notes == []
    return routes


def reasons_against(ptx):
    findings = json.loads(mmagen("check", "--format=json", "-", stdin=ptx).out)
    assert findings
    return [each["reason"] for each in findings if not each["ok"]]


@pytest.fixture(scope="module")
def programs(catalog):
    return programs_for(catalog, "m != 64 or n == 8")


def test_every_family_and_type_has_programs(catalog, programs):
    def kinds(forms):
        return {(f.family, *(f.attributes[name] for name in f.definition.typed)) for f in forms}

    wanted = kinds(catalog.filter(target=PAIR[0], where="family != wgmma.sync"))
    for divergent in (False, True):
        assert (
            kinds(each.form for each in programs if each.scenario.divergent == divergent) == wanted
        )


def test_each_route_compiles_each_family(llvm, clang, catalog, assembler_for, programs):
    some = list({(each.form.family, each.scenario.title): each for each in programs}.values())
    assembler = assembler_for(PAIR[0])
    references = format_module([each.reference for each in some], catalog.isa.select_exactly(PAIR))
    assert reasons_against(references) == []
    assembler.assemble(references, PAIR[0])
    for route in routes_for(catalog, assembler_for):
        reached = [each for each in some if route.reaches(each.form)]
        ptx = route.compile(reached, 120)
        assembler.assemble(ptx, PAIR[0])
        for program, text in zip(reached, ptx.split(".entry ")[1:], strict=True):
            # A second copy would mean that the compiler has put one into each branch.
            assert len(re.findall(rf"{re.escape(program.form.opcode)}\s", text)) == 1


@pytest.mark.parametrize("guarded", [True, False])
def test_the_guards_keep_compilers_from_overlapping_registers(
    llvm, clang, catalog, assembler_for, tmp_path, guarded
):
    if not guarded:
        catalog = intrinsics.load(written(tmp_path / "bare.yaml", WITHOUT_OVERLAPS))
    programs = programs_for(catalog, AT_RISK)
    for route in routes_for(catalog, assembler_for):
        rules = {each.split()[-1] for each in reasons_against(route.compile(programs, 120))}
        # The stock intrinsics have no guard, whatever our tables say.
        safe = guarded and not route.by_intrinsic
        assert rules == (set() if safe else {"[emulated-fp8]", "[halves]"}), route.title


def test_a_missing_compiler_is_a_note_unless_it_was_named(catalog, assembler_for, monkeypatch):
    job, assembler = (
        Job(catalog, catalog.find_release(22), catalog.select(None, None, None)),
        assembler_for(PAIR[0]),
    )
    monkeypatch.setenv("MMAGEN_LLVM_BIN", "/absent")
    routes, notes = Compilers().find_routes(job, assembler, PAIR)
    assert len(routes) == 1
    assert [note.partition(":")[0] for note in notes] == [
        "did not run the header through clang",
        "did not run IR through opt and llc",
    ]
    with pytest.raises(intrinsics.Error, match="cannot run /absent/clang"):
        Compilers(clang="/absent/clang").find_routes(job, assembler, PAIR)


@pytest.mark.parametrize(
    ("divergent", "lane", "noticed"),
    [(False, 31, True), (True, LANES_INSIDE - 1, True), (True, LANES_INSIDE, False)],
)
def test_a_wrong_register_is_noticed_in_the_lanes_that_store_it(programs, divergent, lane, noticed):
    program = next(
        each
        for each in programs
        if each.form.family == "mma" and each.scenario.divergent == divergent
    )
    wanted = program.reference.build_buffer()
    assert program.find_fault(wanted, wanted) is None
    wrong = bytearray(wanted)
    wrong[program.stored[-1].offset + 8 * lane] ^= 1
    assert bool(program.find_fault(wanted, bytes(wrong))) == noticed


def test_a_wrong_byte_of_a_store_is_noticed(programs):
    program = next(each for each in programs if each.form.family == "stmatrix")
    wanted = program.reference.build_buffer()
    assert program.find_fault(wanted, b"\xff" + wanted[1:]) == "memory differs in 1 byte"
