"""The command line. A command's code is imported only when it runs."""

from __future__ import annotations

import gc
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module

DEFAULT_LLVM = 22


def _add_defs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--defs",
        action="append",
        default=[],
        metavar="PATH",
        help="a file or folder of more definitions; may be repeated",
    )


def _add_target(parser: ArgumentParser) -> None:
    parser.add_argument("--target", help="such as sm_120a; alone, at its newest PTX version")
    version = parser.add_mutually_exclusive_group()
    version.add_argument("--ptx", metavar="VERSION", help="a PTX ISA version, as 8.7 or 87")
    version.add_argument("--cuda", metavar="RELEASE", help="the PTX version of this CUDA release")


def _add_where(parser: ArgumentParser) -> None:
    parser.add_argument("--where", metavar="EXPR", help="such as 'family == mma and a in fp8'")


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="mmagen",
        description="Tables, tests and answers about GPU matrix instructions, from one catalog.",
        epilog="Exit status: 0 for yes or clean, 1 for no, 2 for an error.",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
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
        help="some of intrinsics, instructions, declarations, requirements, tests, catalog",
    )
    generate.add_argument(
        "--llvm", type=int, default=DEFAULT_LLVM, metavar="N", help="default: %(default)s"
    )
    generate.add_argument(
        "--stock", action="store_true", help="exactly what that release ships, faults included"
    )
    _add_target(generate)
    _add_where(generate)

    listing = command("list", "show the forms that match")
    _add_target(listing)
    _add_where(listing)
    listing.add_argument("--format", type=str.lower, choices=("table", "json"), default="table")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments = parser.parse_args(argv)
    if arguments.version:
        from importlib.metadata import version

        print(f"mmagen {version('mmagen')}")
        return 0
    if not arguments.command:
        parser.print_help(sys.stderr)
        return 2
    # A run builds one long-lived catalog, which the collector would only scan again and again.
    gc.set_threshold(200_000)
    from intrinsics import DefinitionError, Error

    try:
        status: int = import_module(f"generator.commands.{arguments.command}").run(arguments)
        sys.stdout.flush()
        return status
    except DefinitionError as error:
        count = len(error.problems)
        print(f"{error}\n{count} error{'s' * (count != 1)} in the definitions", file=sys.stderr)
    except Error as error:
        print(f"mmagen: error: {error}", file=sys.stderr)
    except BrokenPipeError:
        # The reader has left, as `head` does. Keep Python from failing again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        subject = f"{error.filename}: " if error.filename else ""
        print(f"mmagen: error: {subject}{error.strerror}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 2
