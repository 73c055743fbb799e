"""The `foldlens` command: a subcommand, or else the window."""

import argparse
import difflib
import errno
import importlib
import os
import sys
from collections.abc import Sequence

from foldlens import __version__
from foldlens.errors import FoldlensError, is_out_of_memory
from foldlens_app.cli.common.streams import discard, fill_closed_streams, flushed_at_end, say

# Each is a module of this package with add_arguments(parser) and run(args). Only the one that is
# asked for is imported, so that --help is instant.
COMMANDS = {
    "domains": "split chains into domains",
    "classify": "give each domain its CATH and SCOPe class",
    "export": "write an annotated structure, a table, a script or a report",
    "constructs": "suggest constructs to express, with their mass, pI and sequence",
    "compare": "superpose two structures, domain by domain",
    "interfaces": "list the domains that touch, within and across chains",
    "index": "write or extend a library of your own domains",
    "search": "find the most similar domains in a library",
    "cluster": "group domains by likeness",
    "score": "compare choppings with a reference table",
    "features": "compute NETPCLASS feature vectors",
    "train": "train a classifier on labelled structures",
    "evaluate": "cross-validate classifiers on labelled structures",
    "study": "rerun the NETPCLASS comparison on a hierarchy of labels",
}
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    # The matrices are small, and work is spread over processes: BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    fill_closed_streams()
    try:
        with flushed_at_end():
            if arguments and arguments[0] in COMMANDS:
                return _run_command(arguments[0], arguments[1:])
            _refuse_mistyped_command(arguments)
            return _open_window(_window_parser().parse_args(arguments).structures)
    except FoldlensError as error:
        say(str(error))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        discard(sys.stdout)
        return _PIPE_CLOSED
    except OSError as error:  # such as a full disk under `> FILE`
        subject = f"{error.filename}: " if error.filename else ""
        closed = error.errno == errno.EBADF
        say("Standard output is closed." if closed else f"{subject}{error.strerror or error}.")
        discard(sys.stdout)
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        say("There is not enough memory: try fewer --jobs, or fewer inputs at a time.")
    return 1


def _refuse_mistyped_command(arguments: list[str]) -> None:
    """It would pass for a file's name, and open the window."""
    if arguments and arguments[0].isalpha() and not os.path.lexists(word := arguments[0]):
        for meant in difflib.get_close_matches(word.lower(), COMMANDS, n=1):
            _window_parser().error(f"there is no command {word}: did you mean {meant}?")


def _run_command(name: str, arguments: list[str]) -> int:
    command = importlib.import_module(f"foldlens_app.cli.{name}")
    summary = COMMANDS[name]
    parser = argparse.ArgumentParser(
        prog=f"foldlens {name}", description=f"{summary[0].upper()}{summary[1:]}."
    )
    parser.set_defaults(bad_usage=parser.error)
    command.add_arguments(parser)
    status: int = command.run(parser.parse_intermixed_args(arguments))
    return status


def _window_parser() -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="foldlens",
        usage="foldlens [FILE|ID ...]\n       foldlens COMMAND ...",
        description="Find, correct and classify the domains of a protein structure.\n"
        "With no command, opens the window.",
        epilog=f"commands (each has its own --help):\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "structures",
        nargs="*",
        metavar="FILE|ID",
        help="a structure, a session, or a PDB or UniProt identifier",
    )
    parser.add_argument("--version", action="version", version=f"foldlens {__version__}")
    return parser


def _open_window(structures: list[str]) -> int:
    try:
        from foldlens_app.gui.application import run
    except ImportError as error:
        if is_out_of_memory(error):
            raise
        raise FoldlensError(
            f"The window needs a system library ({error}). The README lists them; the commands "
            "in `foldlens --help` work without."
        ) from error
    return run(structures)
