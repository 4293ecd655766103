"""The command line. A command's code is imported only when it runs."""

from __future__ import annotations

import gc
import os
import sys
from argparse import Action, ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module

from generator.streams import guard_streams

DEFAULT_LLVM = 22


class _Once(Action):
    """argparse would let the last one win, and so answer another question than was asked."""

    def __call__(
        self, parser: ArgumentParser, found: Namespace, value: object, flag: str | None = None
    ) -> None:
        if getattr(found, self.dest) not in (None, value):
            hint = {"target": "; only 'list' takes several", "where": "; join them with 'and'"}
            parser.error(f"{flag} is given twice{hint.get(self.dest, '')}")
        setattr(found, self.dest, value)


def _add_defs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--defs",
        action="append",
        default=[],
        metavar="PATH",
        help="a file or folder of more definitions; may be repeated",
    )


def _add_target(parser: ArgumentParser, *, several: bool = False) -> None:
    text = "such as sm_120a, H100, gfx1100/w64 or PVC; alone, at its newest PTX version"
    text += "; several show what they share" * several
    parser.add_argument("--target", action="append" if several else _Once, help=text)
    version = parser.add_mutually_exclusive_group()
    version.add_argument(
        "--ptx", action=_Once, metavar="VERSION", help="a PTX ISA version, as 8.7 or 87"
    )
    version.add_argument(
        "--cuda", action=_Once, metavar="RELEASE", help="the PTX version of this CUDA release"
    )


def _add_where(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--where", action=_Once, metavar="EXPR", help="such as 'family == mma and a in fp8'"
    )


def _add_format(parser: ArgumentParser, *formats: str) -> None:
    def name(text: str) -> str:
        return "markdown" if text.lower() == "md" else text.lower()

    parser.add_argument("--format", type=name, choices=formats, default=formats[0])


def _add_llvm(parser: ArgumentParser, default: int | None = DEFAULT_LLVM) -> None:
    text = f"the LLVM release; default: {default or 'that of the tree'}"
    parser.add_argument("--llvm", type=int, default=default, metavar="N", help=text)


def _add_force(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="write over what mmagen did not write itself"
    )


def _add_release(parser: ArgumentParser, default: int | None) -> None:
    _add_llvm(parser, default)
    parser.add_argument(
        "--stock", action="store_true", help="exactly what that release ships, faults included"
    )
    parser.add_argument(
        "--check", action="store_true", help="write nothing; exit 1 if anything is stale"
    )


def _positive(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise ValueError(text)
    return float(text)


def _add_running(parser: ArgumentParser) -> None:
    parser.add_argument("-j", "--jobs", type=_positive, metavar="N", help="default: all cores")
    parser.add_argument(
        "--timeout",
        type=_positive,
        default=60,
        metavar="SECONDS",
        help="for one run of a tool; default: %(default)s",
    )


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="mmagen",
        description="Tables, tests and answers about GPU matrix instructions, from one catalog.",
        epilog="Exit status: 0 for yes or clean, 1 for no, 2 for an error.",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    parser.add_argument("--cmake-dir", action="store_true", help="show where Mmagen.cmake lies")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        _add_defs(added)
        return added

    generate = command("generate", "write LLVM's tables, the requirements, lit tests and catalog")
    generate.add_argument(
        "-o", "--output", default="build/generated", metavar="DIR", help="default: %(default)s"
    )
    generate.add_argument(
        "--emit",
        action="append",
        default=[],
        metavar="A,B",
        help="some of intrinsics, instructions, declarations, requirements, tests, catalog "
        "(the default), wrappers, cuda, mlir, amdgpu, spirv, joint-matrix-intel, sycl "
        "and joint-matrix",
    )
    generate.add_argument(
        "--template",
        action="append",
        default=[],
        metavar="FILE",
        help="render your own Jinja template into DIR; may be repeated",
    )
    _add_release(generate, DEFAULT_LLVM)
    _add_force(generate)
    _add_target(generate)
    _add_where(generate)
    generate.add_argument("--depfile", metavar="FILE", help="list the inputs, for Make or Ninja")
    generate.add_argument(
        "--stamp", metavar="FILE", help="touch this, and make it the depfile's target"
    )
    generate.add_argument(
        "--print-outputs", action="store_true", help="name the files and write none"
    )

    splice = command("splice", "replace the hand-written matrix tables of an LLVM source tree")
    splice.add_argument("tree", metavar="LLVM_TREE", help="llvm-project, or its llvm folder")
    _add_release(splice, None)
    _add_force(splice)

    listing = command("list", "show the forms that match")
    _add_target(listing, several=True)
    _add_where(listing)
    listing.add_argument("--summary", action="store_true", help="only the types and shapes")
    listing.add_argument("--expand", action="store_true", help="a row for each size of a range")
    _add_format(listing, "table", "json", "csv", "markdown")

    explain = command("explain", "show one form in full, or say why something is not one")
    layout = command("layout", "show which lane and register hold which matrix element")
    for each, formats in ((explain, ()), (layout, ("csv", "svg"))):
        text = "an id, an intrinsic, an instruction, or - for stdin"
        each.add_argument("thing", nargs="+", metavar="THING", help=text)
        _add_target(each)
        _add_llvm(each)
        _add_format(each, "text", "json", *formats)
    layout.add_argument("--operand", action="append", default=[], metavar="A,B", help="only these")
    layout.add_argument("--lane", type=int, metavar="N", help="what does this lane hold?")
    layout.add_argument("--element", metavar="A[ROW][COL]", help="where is this element?")
    layout.add_argument(
        "--select",
        "--selector",
        action="append",
        default=[],
        metavar="[NAME=]N",
        help="a selector, or another choice such as thread_id=1",
    )
    layout.add_argument("--all", action="store_true", help="draw a large matrix in full")

    check = command("check", "audit the matrix instructions in PTX, LLVM IR, C++ or CUDA")
    check.add_argument("files", nargs="+", metavar="FILE", help="a file, a folder, or - for stdin")
    check.add_argument(
        "--language", choices=("ptx", "ll", "cuda"), help="default: by suffix, else by content"
    )
    check.add_argument("--strict", action="store_true", help="exit 1 if anything was not checked")
    _add_target(check)
    _add_llvm(check)
    _add_format(check, "text", "json")

    diff = command("diff", "compare two targets, versions, saved catalogs or LLVM releases")
    diff.add_argument(
        "old", metavar="OLD", help="sm_80, A100, ptx8.7, cuda12.8, a file, llvm22 or truth"
    )
    diff.add_argument("new", metavar="NEW", help="another of the same kind")
    _add_target(diff)
    _add_where(diff)
    _add_format(diff, "text", "json", "markdown")

    report = command("report", "write the catalog as one offline HTML page")
    report.add_argument(
        "-o", "--output", default="report.html", metavar="FILE", help="default: %(default)s"
    )
    _add_target(report)
    _add_where(report)
    _add_llvm(report)

    lint = command("lint", "find idle rules and requirements, and other faults in the definitions")
    _add_format(lint, "text", "json")

    commands.add_parser("schema", help="print the JSON Schema of definition files, for editors")

    verify = command("verify", "hold the catalog against your own tools or GPU")
    verify.add_argument("tool", choices=("llvm", "ptxas", "mlir", "spirv", "gpu"))
    verify.add_argument("--llc", action="append", default=[], metavar="BIN", help="may be repeated")
    verify.add_argument(
        "--ptxas", action="append", default=[], metavar="BIN", help="may be repeated"
    )
    verify.add_argument("--mlir-opt", metavar="BIN", help="default: the one beside llc")
    verify.add_argument("--spirv-val", metavar="BIN", help="it must know cooperative matrices")
    verify.add_argument("--llvm-spirv", metavar="BIN", help="default: llvm-spirv-19")
    verify.add_argument("--nvcc", metavar="BIN", help="gpu: default: the one beside ptxas")
    verify.add_argument("--clang", metavar="BIN", help="gpu: default: the one beside llc")
    verify.add_argument("--record", metavar="FILE", help="gpu: save the registers of a few runs")
    _add_force(verify)
    depth = verify.add_mutually_exclusive_group()
    depth.add_argument("--quick", action="store_true", help="only the edges of each requirement")
    depth.add_argument("--full", action="store_true", help="llvm: try every refusal, one run each")
    verify.add_argument(
        "--stock", action="store_true", help="llvm, gpu: expect the release's known faults"
    )
    _add_target(verify)
    _add_where(verify)
    _add_running(verify)
    _add_format(verify, "text", "json")

    discover = command("discover", "draft an overlay for what a newer ptxas accepts")
    discover.add_argument("--ptxas", metavar="BIN", help="default: the newest one found")
    discover.add_argument("-o", "--output", metavar="FILE", help="default: stdout")
    _add_force(discover)
    _add_running(discover)
    return parser


def _run(argv: Sequence[str] | None) -> int:
    parser = _parser()
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = parser.parse_args(words, Namespace(words=words))
    if arguments.cmake_dir:
        print(os.path.join(os.path.dirname(os.path.abspath(__file__)), "cmake"))
        return 0
    if arguments.version:
        from importlib.metadata import version

        print(f"mmagen {version('mmagen')}")
        return 0
    if not arguments.command:
        parser.print_help(sys.stderr)
        return 2
    # A run builds one long-lived catalog, which the collector would only scan again and again.
    gc.set_threshold(2_000_000)
    from intrinsics import DefinitionError, Error

    try:
        status: int = import_module(f"generator.commands.{arguments.command}").run(arguments)
        if argv is None:
            gc.freeze()  # nor need it take the catalog apart at exit
        return status
    except DefinitionError as error:
        count = len(error.problems)
        print(f"{error}\n{count} error{'s' * (count != 1)} in the definitions", file=sys.stderr)
    except Error as error:
        print(f"mmagen: error: {error}", file=sys.stderr)
    return 2


def main(argv: Sequence[str] | None = None) -> int:
    guard_streams()
    try:
        try:
            return _run(argv)
        finally:
            sys.stdout.flush()
    except OSError as error:
        subject = f"{error.filename}: " if error.filename else ""
        print(f"mmagen: error: {subject}{error.strerror}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
