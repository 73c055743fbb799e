import os
import shutil
import sys

import pytest

from foldlens_app.cli.main import main


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
@pytest.mark.parametrize(
    ("command", "options"),
    [("domains", []), ("features", ["--feature", "AAComposition"]), ("cluster", [])],
)
def test_a_name_that_is_not_utf8_goes_out_as_it_came_in(
    command, options, examples, tmp_path, capsysbinary
):
    path = shutil.copy(examples / "1A8O.pdb.gz", tmp_path / os.fsdecode(b"caf\xe9.pdb.gz"))
    arguments = [command, str(path), *options, "--jobs", "1"]
    assert main(arguments) == 0
    printed = capsysbinary.readouterr().out
    assert b"caf\xe9.pdb.gz\t" in printed
    assert main([*arguments, "-o", str(tmp_path / "table.tsv")]) == 0
    assert (tmp_path / "table.tsv").read_bytes() == printed
