"""Catalog to text. An emitter returns the contents of its files and writes none."""

from __future__ import annotations

from importlib import import_module

from emitters.job import Files, Job

MODULES = {
    "intrinsics": "emitters.nvptx.intrinsics",
    "instructions": "emitters.nvptx.instructions",
    "declarations": "emitters.nvptx.declarations",
    "requirements": "emitters.nvptx.requirements",
    "tests": "emitters.nvptx.tests",
    "catalog": "emitters.catalog",
    "wrappers": "emitters.nvptx.wrappers",
    "cuda": "emitters.nvptx.cuda",
    "mlir": "emitters.mlir",
}
DEFAULTS = tuple(MODULES)[:6]
OF_INTRINSICS = {"intrinsics", "instructions", "declarations"}  # these read no other form


def emit(name: str, job: Job) -> Files:
    files: Files = import_module(MODULES[name]).emit(job)
    return files
