"""Times `mmagen compute` on a stack of tiles against mmasim on each, in one run.

Exits 1 if a target is missed, or if the two give different bits.
"""

import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from speed import MMAGEN, measure, report

TILES = 10_000
ROUNDS = 3
FORM = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
INPUTS = {"a": ((16, 16), np.float16), "b": ((16, 8), np.float16), "c": ((16, 8), np.float32)}


def run_model(folder: str) -> tuple[float, bytes]:
    """Seconds and D. The seconds leave out the import of torch, and the reading of the files."""
    # mmasim builds an extension with the ninja beside this Python.
    os.environ["PATH"] += os.pathsep + str(Path(sys.executable).parent)
    import torch
    from mmasim.nv_ptx.sim import MMA

    multiply = MMA("Hopper", "m16n8k16.f32.f16.f16.f32")
    stacks = [torch.from_numpy(np.load(f"{folder}/{name}.npy")) for name in INPUTS]
    start = time.perf_counter()
    tiles = [multiply(*each) for each in zip(*stacks, strict=True)]
    return time.perf_counter() - start, torch.stack(tiles).numpy().tobytes()


def main() -> int:
    chance = np.random.default_rng(0)
    # In another process, since a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as helper:
        for name, (shape, dtype) in INPUTS.items():
            np.save(f"{folder}/{name}.npy", chance.normal(size=(TILES, *shape)).astype(dtype))
        files = [f"{folder}/{name}.npy" for name in INPUTS]
        command = [MMAGEN, "compute", FORM, "--target", "H100", *files, "-o", f"{folder}/d.npy"]
        rounds = [
            (*measure(command), *helper.submit(run_model, folder).result()) for _ in range(ROUNDS)
        ]
        ours, megabytes, theirs, results = zip(*rounds, strict=True)
        if np.load(f"{folder}/d.npy").tobytes() != results[0]:
            sys.exit("mmagen and mmasim give different bits")
    seconds, peer = statistics.median(ours), statistics.median(theirs)
    print(f"\n{'compute':24}{seconds:6.2f} s{max(megabytes):6.0f} MB\n{'mmasim':24}{peer:6.2f} s\n")
    return report([("compute / mmasim", seconds / peer, 0.1), ("compute, MB", max(megabytes), 500)])


if __name__ == "__main__":
    sys.exit(main())
