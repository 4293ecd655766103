"""A small family beside everything that it generates, so that a review shows any change."""

import os
import shutil
from pathlib import Path

from support import assert_golden, contents, mmagen

HERE = Path(__file__).parent
EXPECTED = HERE / "toy"
CHOICE = ["--defs", HERE / "toy.yaml", "--where", "family == toy"]


def test_every_output(tmp_path):
    status, _, err = mmagen("generate", "-o", tmp_path, "--emit=ptx,catalog,wrappers,cuda", *CHOICE)
    assert status == 0, err
    if os.environ.get("MMAGEN_UPDATE_GOLDEN"):
        shutil.rmtree(EXPECTED, ignore_errors=True)
    # The suffix keeps lit, ruff and editors from taking these files for their own.
    found = {f"{name}.expected": data.decode() for name, data in contents(tmp_path).items()}
    for name, text in found.items():
        assert_golden(EXPECTED / name, text)
    assert contents(EXPECTED).keys() == found.keys()


def test_the_answers_of_the_commands(monkeypatch):
    monkeypatch.chdir(HERE)
    text = ""
    for words in (
        ["list", "--where", "family == toy"],
        ["explain", "llvm.nvvm.toy.m8n8.fast.f16"],
        ["explain", "toy.sync.aligned.m8n8.e4m3", "--target", "A100"],
        ["explain", "toy.sync.aligned.m8n8.fast.e4m3"],
    ):
        status, out, err = mmagen(*words, "--defs", "toy.yaml")
        text += f"$ mmagen {' '.join(words)}\n{out}{err}(status {status})\n\n"
    assert_golden(HERE / "toy-answers.txt", text)
