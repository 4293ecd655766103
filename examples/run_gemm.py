"""Runs the PTX of gemm.cpp on an NVIDIA GPU, and compares the result with NumPy's.

python examples/run_gemm.py gemm.s      # needs the `gpu` extra
"""

import sys
from ctypes import c_int, c_void_p
from pathlib import Path

import numpy as np
from cuda.bindings import driver

M, N, K, TILE, WARP = 64, 96, 160, 16, 32


def checked(answer):
    status, *values = answer
    if status:
        sys.exit(status.name)
    return values[0] if values else None


checked(driver.cuInit(0))
checked(driver.cuCtxSetCurrent(checked(driver.cuDevicePrimaryCtxRetain(0))))
module = checked(driver.cuModuleLoadData(Path(sys.argv[1]).read_bytes() + b"\0"))
kernel = checked(driver.cuModuleGetFunction(module, b"gemm"))

chance = np.random.default_rng(0)
a, b = (chance.integers(-8, 9, shape).astype(np.float16) for shape in ((M, K), (K, N)))
c = chance.integers(-99, 100, (M, N)).astype(np.float32)
d = np.zeros_like(c)
pointers = [int(checked(driver.cuMemAlloc(each.nbytes))) for each in (a, b, c, d)]
for pointer, each in zip(pointers, (a, b, c, d), strict=True):
    checked(driver.cuMemcpyHtoD(pointer, each, each.nbytes))
arguments = (*pointers, N, K), (*[c_void_p] * 4, c_int, c_int)
checked(driver.cuLaunchKernel(kernel, N // TILE, M // TILE, 1, WARP, 1, 1, 0, 0, arguments, 0))
checked(driver.cuMemcpyDtoH(d, pointers[3], d.nbytes))

wrong = np.count_nonzero(d != np.maximum(a.astype(np.float64) @ b.astype(np.float64) + c, 0))
print(f"{wrong} of {d.size} elements are wrong")
sys.exit(bool(wrong))
