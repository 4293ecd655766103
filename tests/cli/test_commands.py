"""`generate` and `list`, as a script sees them."""

import csv
import json
import os
import sys

import pytest
from support import ROOT, TOY_FAMILY, contents, mmagen, run, written

TABLES = {
    "nvptx/IntrinsicsNVVMMatrix.td",
    "nvptx/NVPTXMatrixInstrs.td",
    "nvptx/NVPTXMatrixMemIntrinsics.inc",
    "nvptx/declarations.ll",
    "nvptx/requirements.csv",
    "nvptx/requirements.md",
    "catalog.json",
}


def test_the_default_outputs_say_where_they_come_from(generated):
    files = {name: data for name, data in contents(generated).items() if name[0] != "."}
    assert {name for name in files if not name.startswith("tests/")} == TABLES
    assert "tests/lit.cfg.py" in files
    for name, data in files.items():
        assert b"mmagen" in data[:400] or b"defs/" in data[:400], name
        assert os.fsencode(ROOT) not in data


def test_output_is_the_same_on_every_run(generated, tmp_path):
    environment = {**os.environ, "PYTHONHASHSEED": "7", "LC_ALL": "C"}
    run(sys.executable, "-m", "mmagen", "generate", "-o", ".", cwd=tmp_path, env=environment)
    assert contents(tmp_path) == contents(generated)


@pytest.mark.parametrize("flags", [[], ["--stock"]])
def test_the_tables_are_the_same_when_only_their_forms_are_loaded(
    generated, stock, tmp_path, flags
):
    emit = ["--emit", "intrinsics,instructions,declarations"]
    assert mmagen("generate", "-o", tmp_path, *emit, *flags).status == 0
    whole = contents((stock if flags else generated) / "nvptx")
    assert contents(tmp_path / "nvptx") == {k: v for k, v in whole.items() if "require" not in k}


def test_requirements_name_the_true_limits(generated):
    with (generated / "nvptx/requirements.csv").open() as file:
        rows = {row["intrinsic"]: row for row in csv.DictReader(file)}
    row = rows["llvm.nvvm.mma.m16n8k8.row.col.bf16"]
    assert (row["sm"], row["ptx"], row["cuda"]) == ("sm_80+", "7.0+", "11.0")
    assert row["asm"].endswith("f32 {$d0, $d1, $d2, $d3}, {$a0, $a1}, {$b0}, {$c0, $c1, $c2, $c3};")
    row = rows["llvm.nvvm.wmma.m16n16k16.mma.row.col.f16.f16.satfinite"]
    assert (row["sm"], row["ptx"]) == ("sm_70, sm_72, sm_75", "6.0-6.4")
    markdown = (generated / "nvptx/requirements.md").read_text()
    assert f"| `{row['intrinsic']}` | `{row['asm']}` | {row['sm']} | 6.0-6.4 | 9.0 |" in markdown


def test_list_as_json_equals_the_saved_catalog(generated):
    listed = json.loads(mmagen("list", "--format", "json").out)
    saved = json.loads((generated / "catalog.json").read_text())
    assert (saved["schema_version"], saved["forms"]) == (1, listed)
    form = next(each for each in listed if each["family"] == "movmatrix")
    assert form["example"] == "movmatrix.sync.aligned.m8n8.trans.b16 %r0, %r1;"
    assert form["intrinsics"] == [
        {"name": f"llvm.nvvm.{form['id']}", "immediates": {}, "in_llvm": [23]}
    ]
    assert form["requires"]["sm_75"] == [["7.8", None]]


def test_an_example_is_spelt_for_the_chosen_version():
    listed = json.loads(mmagen("list", "--format", "json", "--ptx", "6.0").out)
    assert listed
    assert all(".aligned" in form["id"] and ".aligned" not in form["example"] for form in listed)


def test_list_shows_one_line_for_each_form():
    lines = mmagen("list", "--target", "sm_75", "--where", "family == movmatrix").out.splitlines()
    name = "movmatrix.sync.aligned.m8n8.trans.b16"
    assert [line.split() for line in lines[1:]] == [
        [name, "movmatrix", "sm_75+", "7.8+", f"llvm.nvvm.{name}"]
    ]


@pytest.mark.parametrize(
    "flags",
    [
        ["--emit", "intrinsic"],
        ["--llvm", "9"],
        ["--stock", "--llvm", "21", "--target", "sm_110a"],
        ["--target", "sm_1"],
        ["--target", "sm_90", "--ptx", "6.0"],
        ["--where", "a =="],
        ["--defs", "absent"],
    ],
)
def test_bad_usage_exits_2_and_writes_nothing(tmp_path, flags):
    status, _, err = mmagen("generate", "-o", tmp_path / "out", *flags)
    assert status == 2
    assert "error" in err
    assert list(tmp_path.iterdir()) == []


def test_a_new_family_needs_only_yaml_and_its_text_stays_text(tmp_path):
    manual = 'manual: "<b>*x*</b> |\\n; RUN: false \\\\"\n'
    defs = written(tmp_path / "=RUN: x\n.yaml", TOY_FAMILY + manual)
    flags = ["--defs", defs, "--where", "family == toy"]
    assert mmagen("generate", "-o", tmp_path / "out", *flags).status == 0
    files = {name: data.decode() for name, data in contents(tmp_path / "out").items()}
    for name in TABLES - {"nvptx/NVPTXMatrixMemIntrinsics.inc"}:
        assert "toy.m16n8.fast.f16" in files[name].replace("_", "."), name
    assert r"\<b\>\*x\*\</b\> \| ; RUN: false \\." in files["nvptx/requirements.md"]
    assert not any("RUN: x" in text for text in files.values())


@pytest.mark.parametrize(
    "words",
    [
        ["explain", "x", "--target", "A100", "--target", "H100"],
        ["check", "-", "--ptx", "8.0", "--ptx", "8.7"],
        ["list", "--cuda", "12.4", "--cuda", "12.8"],
        ["list", "--where", "m == 8", "--where", "n == 8"],
    ],
)
def test_a_second_choice_does_not_silently_win(words):
    status, _, err = mmagen(*words)
    assert status == 2
    assert f"{words[-2]} is given twice" in err


def test_the_requirements_open_with_a_short_summary_of_every_form(generated, catalog):
    summary = (generated / "nvptx/requirements.md").read_text().split("\n## ")[1]
    rows = [line.split(" | ") for line in summary.splitlines() if line.startswith("| [")]
    assert len(rows) < 100
    assert sum(int(row[1].replace(",", "")) for row in rows) == len(catalog)
    assert "| [movmatrix](#movmatrix) | 1 | b16 | sm_75+ | 7.8+ | 11.8 |" in summary
