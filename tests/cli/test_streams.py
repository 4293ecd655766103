"""The exit status stays true when a standard stream is closed, full or left early."""

import shlex
import sys

import pytest
from support import program, run, written

MMAGEN = f"{shlex.quote(sys.executable)} -m mmagen"
BAD = "mma.sync.aligned.m16n8k8.row.col.s32.s8.s8.s32 {%r0}, {%r1}, {%r2}, {%r3};\n"


@pytest.mark.tools
@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("check bad.ptx | head -1", 1, ""),
        ("check bad.ptx 2>&1 | true", 1, ""),
        ("check absent.ptx 2>&1 | true", 2, ""),
        ("schema | true", 0, ""),
        ("check - <&-", 2, "mmagen: error: cannot read <stdin>: it is closed\n"),
        ("explain - <&-", 2, "mmagen: error: cannot read <stdin>: it is closed\n"),
        ("schema >&-", 2, "mmagen: error: cannot write <stdout>: it is closed\n"),
        ("--help >&-", 2, "mmagen: error: cannot write <stdout>: it is closed\n"),
        ("schema >/dev/full", 2, "mmagen: error: cannot write <stdout>: No space left on device\n"),
        ("generate --emit intrinsics >&- 2>&-", 0, ""),
    ],
)
def test_the_status_and_the_message(tmp_path, line, status, message):
    written(tmp_path / "bad.ptx", BAD * 5000)  # more complaints than a pipe holds
    done = run(
        program("bash"), "-o", "pipefail", "-c", f"{MMAGEN} {line}", cwd=tmp_path, check=False
    )
    assert done.stderr == message
    assert done.returncode == status
