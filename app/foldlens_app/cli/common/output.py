"""Where a command's table goes: standard output, or the file of `-o`."""

import argparse
import sys
from pathlib import Path

from foldlens.base.files import PACKED_ENDINGS
from foldlens.base.output import write_file
from foldlens.inputs.overwriting import check_output
from foldlens.structure.formats import is_structure_file

_NOT_TEXT = (*PACKED_ENDINGS, ".tgz", ".tar", ".zip", ".xlsx")


def encoded(text: str) -> bytes:
    """UTF-8, but a file's name that is not UTF-8 goes out as it came in."""
    return text.encode(errors="surrogateescape")


def write_output(output: str | Path | None, text: str) -> None:
    if output:
        write_file(output, encoded(text))
    else:
        sys.stdout.buffer.write(encoded(text))


def check_table_name(args: argparse.Namespace) -> None:
    """Refuse to replace what must not be, and a name that promises something other than text."""
    output = args.output
    if output.exists() and not output.is_file():  # such as /dev/stdout
        return
    check_output(output, overwrite=vars(args).get("overwrite", False))
    if output.suffix.lower() in _NOT_TEXT or (not output.exists() and is_structure_file(output)):
        args.bad_usage(f"-o writes plain text, so {output} is no name for it: try results.tsv")
