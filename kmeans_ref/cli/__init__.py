"""The `kmeans-ref` command.

Each subcommand is the module of that name, with `add_arguments(parser)` and `run_command(args)`,
which returns the exit status: 0 on success, 1 when a check fails. Invalid usage or input is status
2, with one line that names the cause.
"""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any, NoReturn

from kmeans_ref import __version__
from kmeans_ref.escaping import escape_control_characters

COMMANDS = {
    "cluster": "cluster the rows of a table, and help to choose k",
    "verify": "verify one stored k-means result",
    "check": "test a k-means implementation, in any language",
    "vectors": "print the test cases as JSON",
    "grade": "grade a class's submissions",
    "build-kit": "write one file with which students check their work",
    "solve": "print the worked solution of an exercise by hand",
    "generate-exercises": "write a different exercise by hand for each student",
}


class ArgumentParser(argparse.ArgumentParser):
    """An argument parser that raises ValueError, so that a usage error is one line."""

    def __init__(self, **options: Any) -> None:
        # Finding the terminal's width imports `shutil`, so only `print_help` does that.
        super().__init__(formatter_class=partial(argparse.HelpFormatter, width=80), **options)

    def print_help(self, file: Any = None) -> None:
        self.formatter_class = argparse.HelpFormatter
        super().print_help(file)

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the subcommand in `argv`, and return its exit status."""
    if argv is None and sys.argv[1:2] == ["cluster"]:
        # It creates many objects and few cycles, so collecting them only delays it and its exit.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    argv = sys.argv[1:] if argv is None else argv
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may not be UTF-8
    try:
        args = build_parser(argv).parse_args(argv)
        status: int = args.run_command(args)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # exit flushes once more
        return 141
    except OSError as error:
        return print_error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ValueError as error:
        return print_error(str(error))
    except MemoryError:
        pass  # leaving the handler releases the traceback's frames, so that printing can allocate
    return print_error("out of memory; use a smaller input, or raise the memory limit")


def build_parser(argv: Sequence[str]) -> ArgumentParser:
    """Return the argument parser, importing only the subcommand named in `argv`."""
    parser = ArgumentParser(
        prog="kmeans-ref", description="k-means to read, grade with and test against."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        if name in argv[:1]:
            module = import_module(f"kmeans_ref.cli.{name.replace('-', '_')}")
            module.add_arguments(command)
            command.set_defaults(run_command=module.run_command)
    return parser


def print_error(message: str) -> int:
    """Print `message` to stderr on one line, and return exit status 2."""
    print(f"kmeans-ref: {escape_control_characters(message)}", file=sys.stderr)
    return 2
