"""What a user wrote or stored with this release still works. The release made the expected files.

Never write them again from newer code: if one of these fails, a promise is broken.
"""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support import mmagen, run

STORED = Path(__file__).with_name("2243267")
SAMPLE = "family == movmatrix or family == xmx8 and a == f16 or family == swmmac and a == e4m3"


@pytest.fixture
def output(tmp_path):
    """The release's `generate --emit intrinsics,catalog`, for SAMPLE."""
    return shutil.copytree(STORED / "output", tmp_path / "output")


def test_the_api_script_prints_the_same():
    printed = run(sys.executable, STORED / "api_script.py").stdout
    assert printed == (STORED / "api_script.txt").read_text()


def test_the_template_renders_the_same_with_the_overlay(tmp_path):
    flags = ["--defs", STORED / "overlay.yaml", "--where", "family == mma and k >= 128"]
    status, _, err = mmagen(
        "generate", "-o", tmp_path, "--template", STORED / "table.jinja", *flags
    )
    assert status == 0
    assert "warning" not in err
    assert (tmp_path / "table").read_text() == (STORED / "table.txt").read_text()


def test_the_saved_catalog_opens_whole(output):
    ids = [form["id"] for form in json.loads((output / "catalog.json").read_text())["forms"]]
    found = json.loads(mmagen("diff", output, "truth", "--format=json").out)
    assert len(ids) == 7
    assert not set(ids) & set(found["added"])
    assert found["removed"] == []
    # That release knew fewer of AMD's targets.
    assert {each["change"] for each in found["changed"]} <= {"gained"}


def test_no_key_of_the_catalog_is_gone(output, tmp_path):
    def paths(value, prefix=""):
        if isinstance(value, list):
            return {path for each in value for path in paths(each, prefix)}
        if isinstance(value, dict):
            return {path for key, each in value.items() for path in paths(each, f"{prefix}.{key}")}
        return {prefix}

    assert mmagen("generate", "-o", tmp_path, "--emit=catalog", "--where", SAMPLE).status == 0
    old, new = (json.loads((each / "catalog.json").read_text()) for each in (output, tmp_path))
    assert paths(old) <= paths(new)


@pytest.mark.parametrize("manifest", [True, False])
def test_the_output_folder_is_brought_up_to_date(output, manifest):
    if not manifest:
        (output / ".mmagen-manifest.json").unlink()
    flags = ["-o", output, "--emit=intrinsics,catalog", "--where", "family == stmatrix"]
    status, _, err = mmagen("generate", *flags)
    assert status == 0, err
    assert mmagen("generate", *flags, "--check").status == 0
