"""Times `mmagen check` on awkward inputs of two sizes. Exits 1 if a cost outgrows its input.

The cost of a file with one instruction is taken off both, as it would hide a quadratic part.
"""

import sys
import tempfile
from pathlib import Path

from speed import GROWTH, MMAGEN, measure, report

ROUNDS = 3
# Twice the growth of the input leaves room for noise. A quadratic cost would give 100.
LIMIT = 2 * GROWTH
LEAST_SECONDS = 0.05  # a smaller difference between two processes is noise
MOVE = "movmatrix.sync.aligned.m8n8.trans.b16"
HEAD = ".version 8.7\n.target sm_90a\n.visible .entry k() {\n"


def format_blocks(count: int) -> str:
    blocks = (f"{{ .reg .b32 t{n}; {MOVE} t{n}, t{n}; }}\n" for n in range(count))
    return HEAD + "".join(blocks) + "}\n"


def format_blank_lines(count: int) -> str:
    return HEAD + ".reg .b32 t;" + "\n" * count + f"{MOVE} t, t;\n}}\n"


def format_literals(count: int) -> str:
    return "void f(int x) { asm(\n" + f'"{MOVE} %0, %0;"\n' * count + ': "+r"(x)); }\n'


CASES = {
    "blocks": ("k.ptx", format_blocks, 8_000),
    "blank lines": ("k.ptx", format_blank_lines, 50_000),
    "literals": ("k.cu", format_literals, 10_000),
}


def measure_check(name: str, text: str) -> tuple[float, float]:
    """The best seconds, and the megabytes of that run."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_text(text)
        return min(measure([MMAGEN, "check", "--strict", str(path)]) for _ in range(ROUNDS))


def main() -> int:
    checks = []
    print()
    for case, (name, format_input, size) in CASES.items():
        runs = {
            count: measure_check(name, format_input(count)) for count in (1, size, size * GROWTH)
        }
        for count, (seconds, megabytes) in runs.items():
            print(f"{f'{case}: {count:,}':24}{seconds:6.2f} s{megabytes:6.0f} MB")
        start, small, large = runs.values()
        growth = (large[0] - start[0]) / max(small[0] - start[0], LEAST_SECONDS)
        checks.append((f"{case}, growth in time", growth, float(LIMIT)))
        checks.append((f"{case}, growth in memory", large[1] / small[1], float(GROWTH)))
    print()
    return report(checks)


if __name__ == "__main__":
    sys.exit(main())
