"""The first GPU, through NVIDIA's driver."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import c_void_p
from typing import Any

from mmagen.toolchain.tools import DEFAULT_TIMEOUT, ToolError


class LaunchError(ToolError):
    """A kernel failed, after which the driver runs no other."""


class Device:
    def __init__(self, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.timeout = timeout
        try:
            from cuda.bindings import driver

            self.driver: Any = driver
            self._call("cuInit", 0)
            device = self._call("cuDeviceGet", 0)
        except ImportError:
            raise ToolError("found no GPU, as cuda-bindings is missing; install '.[gpu]'") from None
        except (RuntimeError, OSError, ToolError) as error:
            raise ToolError(f"found no GPU: {str(error).splitlines()[0]}") from None
        self._call("cuCtxSetCurrent", self._call("cuDevicePrimaryCtxRetain", device))
        self.name = self._call("cuDeviceGetName", 100, device).split(b"\0")[0].decode()
        attributes = self.driver.CUdevice_attribute
        self.capability = "".join(
            str(self._call("cuDeviceGetAttribute", getattr(attributes, name), device))
            for part in ("MAJOR", "MINOR")
            for name in [f"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_{part}"]
        )

    def _call(self, name: str, *arguments: object) -> Any:
        status, *results = getattr(self.driver, name)(*arguments)
        if status:
            raise LaunchError(f"{name} gave {status.name}")
        return results[0] if results else None

    def _wait_for_kernel(self) -> None:
        """A miscompiled kernel can wait for ever on lanes that never come."""
        deadline = time.monotonic() + self.timeout
        while self.driver.cuStreamQuery(0)[0] == self.driver.CUresult.CUDA_ERROR_NOT_READY:
            if time.monotonic() > deadline:
                raise LaunchError(f"the kernel did not end in {self.timeout:g} s")
            time.sleep(0)

    @contextmanager
    def load(self, binary: bytes) -> Iterator[object]:
        module = self._call("cuModuleLoadData", binary)
        yield module
        self._call("cuModuleUnload", module)  # not after an error, as a kernel may still be running

    def find_most_threads(self, module: object, name: str) -> int:
        """Return how many threads one block of this kernel may have."""
        kernel = self._call("cuModuleGetFunction", module, name.encode())
        limit = self.driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
        return int(self._call("cuFuncGetAttribute", limit, kernel))

    def launch(self, module: object, name: str, threads: int, data: bytes) -> bytes:
        """Return the buffer that one block of a kernel leaves."""
        kernel = self._call("cuModuleGetFunction", module, name.encode())
        memory, buffer = self._call("cuMemAlloc", len(data)), bytearray(data)
        self._call("cuMemcpyHtoD", memory, buffer, len(data))
        arguments = ((int(memory),), (c_void_p,))
        self._call("cuLaunchKernel", kernel, 1, 1, 1, threads, 1, 1, 0, 0, arguments, 0)
        self._wait_for_kernel()
        self._call("cuMemcpyDtoH", buffer, memory, len(data))
        self._call("cuMemFree", memory)
        return bytes(buffer)

    def run(self, binary: bytes, launches: Sequence[tuple[int, bytes]]) -> Iterator[bytes]:
        """Yield the buffer that each of `trial0`, `trial1` and so on leaves, run on its lanes."""
        module = self._call("cuModuleLoadData", binary)
        for index, (lanes, data) in enumerate(launches):
            buffer = self.launch(module, f"trial{index}", lanes, data)
            if index + 1 == len(launches):  # a caller need not ask for more than there are
                self._call("cuModuleUnload", module)
            yield buffer
