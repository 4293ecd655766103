"""The shape of the project, and that it installs."""

import ast
import re
import shutil
import sys

import pytest
from support import ROOT, contents, program, run, written

PACKAGES = ["intrinsics", "mmagen"]


def test_no_python_names_a_shape_a_type_or_a_target(everything):
    catalog = everything
    # Register types and LLVM's value types share some names with element types.
    facts = {*catalog.scope.types, *(t for isa in catalog.isas.values() for t in isa.targets)} - {
        "f16",
        "bf16",
        *catalog.isa.registers,
    }
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                assert node.value not in facts, path
                assert not re.fullmatch(r"m\d+n\d+(k\d+)?", node.value), path


@pytest.mark.tools
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_generates_the_same_files(generated, tmp_path, source):
    copy = tmp_path / "copy"
    for name in (*PACKAGES, "defs"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python"]
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "-w", tmp_path, copy)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        git = [
            program("git"),
            "-C",
            copy,
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@localhost",
        ]
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "copy"]):
            run(*git, *step)
        requirement = f"git+{copy.as_uri()}"
    run(*pip, "install", "--no-compile", requirement)
    shutil.rmtree(copy)
    (record,) = tmp_path.glob("venv/lib/*/site-packages/mmagen-*/RECORD")
    top_level = {line.partition("/")[0] for line in record.read_text().splitlines()}
    assert top_level == {*PACKAGES, record.parent.name, ".."}  # the last leads to the command
    # A user's own modules must not be taken for ours.
    for name in ("generator.py", "emitters.py"):
        written(tmp_path / name, "raise SystemExit('the wrong module')")
    assert run(tmp_path / "venv/bin/mmagen", "--version").stdout.startswith("mmagen ")
    run(tmp_path / "venv/bin/python", "-m", "mmagen", "generate", "-o", "out", cwd=tmp_path)
    assert contents(tmp_path / "out") == contents(generated)


def test_the_architecture_page_shows_the_real_record(generated):
    page = (ROOT / "docs/architecture.md").read_text()
    (record,) = re.findall(r"```tablegen\n(.*?)```", page, re.DOTALL)
    assert record in (generated / "nvptx/IntrinsicsNVVMMatrix.td").read_text()
