"""The layouts of gfx1250 and of gfx950's additions, against digests of AMD's emulator."""

import hashlib
import json
import re
from functools import cache
from itertools import product

import pytest
from support import ROOT, mmagen, planted, written

import intrinsics
from intrinsics import Form, Layout

COMMIT = "e552e4b6"
FP6 = "v_mfma_scale_f32_16x16x128_f8f6f4+e2m3+e4m3"


def sha256(lines: list[str]) -> str:
    return hashlib.sha256("".join(f"{line}\n" for line in lines).encode()).hexdigest()


@cache
def digest_table(layout: Layout) -> str:
    """A table has the line "row col lane register bit" for each element, in numerical order."""
    places = sorted((p.row, p.col, p.lane, p.register, p.bit) for p in layout.places)
    return sha256([" ".join(map(str, place)) for place in places])


def list_tables(form: Form) -> list[str]:
    """Return the line "id operand choice=value digest" for each layout and each of its choices."""
    lines = []
    for operand, legal in form.layouts.items():
        for values in product(*legal.values()):
            chosen = dict(zip(legal, values, strict=True))
            settings = [f"{name}={value}" for name, value in chosen.items()]
            table = digest_table(form.layout(operand, **chosen))
            lines.append(" ".join([form.id, operand, *settings, table]))
    return lines


def find_wrong_mnemonics(forms: list[Form]) -> list[str]:
    """Return those whose sorted tables do not have the emulator's digest."""
    tables: dict[str, list[str]] = {}
    for form in forms:
        tables.setdefault(form.opcode, []).extend(list_tables(form))
    recorded = read_digests()
    return [name for name, lines in tables.items() if sha256(sorted(lines)) != recorded[name]]


def read_digests() -> dict[str, str]:
    text = (ROOT / "tests/data/amd-emulator.sha256").read_text()
    assert COMMIT in text
    return {name: digest for digest, name in re.findall(r"^(\w{64})  (\w+)$", text, re.MULTILINE)}


def list_emulated(catalog: intrinsics.Catalog) -> list[Form]:
    forms = catalog.keep_isa(catalog.isas["amdgpu"])
    return [form for form in forms if "emulator" in form.layout_evidence]


def test_every_layout_equals_the_emulators(amd):
    forms = list_emulated(amd)
    assert len(forms) == 258
    assert {form.opcode for form in forms} == read_digests().keys()
    assert find_wrong_mnemonics(forms) == []


def test_every_form_names_the_source_of_all_its_layouts(amd):
    for form in amd:
        assert "and not run on hardware" in form.layout_evidence, form.id
        is_emulated = "emulator" in form.layout_evidence
        for rule in form.layout_rules.values():
            assert (COMMIT in rule.evidence) == is_emulated, (form.id, rule.id)


def test_planted_faults_change_the_digests(shipped):
    # Both still hold each element once, so lint would not find them.
    faults = {
        "mfma.yaml": ("16 if element_bits == 8 else 32", "32"),
        "gfx1250.yaml": ("col: element + lane // 16 * elements", "col: element * 2 + lane // 16"),
    }
    for name, (old, new) in faults.items():
        path = shipped / "amdgpu" / name
        path.write_text(planted(path.read_text(), old, new))
    forms = list_emulated(intrinsics.load())
    faulty = {form.opcode for form in forms if form.family in ("mfma.scale", "swmmac.gfx1250")}
    assert set(find_wrong_mnemonics(forms)) == faulty


@pytest.mark.parametrize("shape", ["16x16x64", "32x32x32"])
def test_the_emulator_and_the_calculator_pair_the_same_sparse_bytes(amd, shape):
    """They number K differently, but a value of A has the same metadata and meets the same B."""

    def list_partners(form: Form) -> dict[object, object]:
        a, b, metadata = (form.layout(name) for name in ("a", "b", "metadata"))
        partners: dict[object, object] = {}
        for place in a.places:
            chunk = place.col // 2
            others = [*metadata.at(place.row, chunk)]
            others += [b.at(chunk * 4 + step, 0)[0] for step in range(4)]
            partners[place.lane, place.element] = [(p.lane, p.element) for p in others]
        return partners

    name = f"v_smfmac_f32_{shape}_fp8_fp8"
    assert list_partners(amd[name]) == list_partners(amd[f"{name}+fnuz"])


def test_six_bit_elements_run_on_into_the_next_register():
    lane = json.loads(mmagen("layout", FP6, "--operand=a", "--lane=0", "--format=json").out)["a"]
    assert [(each["register"], each["bit"]) for each in lane[4:7]] == [(0, 24), (0, 30), (1, 4)]
    assert (lane[-1]["register"], lane[-1]["bit"]) == (5, 26)
    assert re.search(r" 0:0\+24 +0:0\+30 +0:1\+4 ", mmagen("layout", FP6, "--operand=a").out)
    picture = mmagen("layout", FP6, "--operand=a", "--format=svg").out
    assert "[0][5]: lane 0, element 5, register 0, from bit 30" in picture


def test_an_overlays_family_for_gfx1250_gets_no_guessed_layout(tmp_path):
    overlay = """
family: wmma.next
uses: [amd-multiply, amd-dense, gfx1250]
geometries: [{shape: m16n16k256, a: e2m3, b: e2m3, d: f32}]
let: {run: 3}
opcode: "v_wmma_next"
llvm: {name: llvm.amdgcn.wmma.next}
"""
    status, _, err = mmagen(
        "layout", "v_wmma_next", "--defs", written(tmp_path / "a.yaml", overlay)
    )
    assert status == 1
    assert "no layout is known for this family" in err
