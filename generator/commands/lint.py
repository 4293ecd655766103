"""`mmagen lint`: faults in the definitions."""

from __future__ import annotations

import json
from argparse import Namespace

import intrinsics
from intrinsics.lint import lint
from intrinsics.prose import counted


def run(arguments: Namespace) -> int:
    findings = lint(intrinsics.load(arguments.defs))
    if arguments.format == "json":
        entries = [
            {
                "file": at.source.name,
                "line": at.line,
                "column": at.column,
                "check": check,
                "message": message,
            }
            for at, check, message in findings
        ]
        print(json.dumps(entries, indent=1))
    else:
        for at, check, message in findings:
            print(f"{at}: warning: {message} [{check}]{at.excerpt()}")
        print(counted(len(findings), "finding"))
    return int(bool(findings))
