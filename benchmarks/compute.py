"""Times `Form.compute` on a stack of tiles against mmasim on each, in one run.

Neither time includes imports or files. The memory is that of a whole `mmagen compute`.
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

import intrinsics

TILES = 10_000
ROUNDS = 3
FORM = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
INPUTS = {"a": ((16, 16), np.float16), "b": ((16, 8), np.float16), "c": ((16, 8), np.float32)}


def run_model(folder: str) -> tuple[float, bytes]:
    """Seconds and D."""
    # mmasim builds an extension with the ninja beside this Python.
    os.environ["PATH"] += os.pathsep + str(Path(sys.executable).parent)
    import torch
    from mmasim.nv_ptx.sim import MMA

    multiply = MMA("Hopper", "m16n8k16.f32.f16.f16.f32")
    stacks = [torch.from_numpy(np.load(f"{folder}/{name}.npy")) for name in INPUTS]
    start = time.perf_counter()
    tiles = [multiply(*each) for each in zip(*stacks, strict=True)]
    return time.perf_counter() - start, torch.stack(tiles).numpy().tobytes()


def run_ours(folder: str) -> tuple[float, bytes]:
    form, stacks = intrinsics.load()[FORM], [np.load(f"{folder}/{name}.npy") for name in INPUTS]
    start = time.perf_counter()
    result = form.compute(*stacks, target="H100")
    return time.perf_counter() - start, result.tobytes()


def main() -> int:
    chance = np.random.default_rng(0)
    # In another process, since a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as helper:
        for name, (shape, dtype) in INPUTS.items():
            np.save(f"{folder}/{name}.npy", chance.normal(size=(TILES, *shape)).astype(dtype))
        files = [f"{folder}/{name}.npy" for name in INPUTS]
        command = [MMAGEN, "compute", FORM, "--target", "H100", *files, "-o", f"{folder}/d.npy"]
        whole, megabytes = measure(command)
        runs = [helper.submit(run, folder).result() for run in (run_ours, run_model) * ROUNDS]
    times, results = zip(*runs, strict=True)
    if len(set(results)) > 1:
        sys.exit("mmagen and mmasim give different bits")
    ours, peer = statistics.median(times[::2]), statistics.median(times[1::2])
    print()
    for name, seconds in {"Form.compute": ours, "mmasim": peer, "mmagen compute": whole}.items():
        print(f"{name:24}{seconds:6.2f} s")
    print()
    return report([("Form.compute / mmasim", ours / peer, 0.1), ("compute, MB", megabytes, 500)])


if __name__ == "__main__":
    sys.exit(main())
