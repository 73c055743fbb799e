"""How the set-up commands find their Python."""

import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "packaging/environment.sh"
BASH = shutil.which("bash")

pytestmark = pytest.mark.skipif(not BASH, reason="the set-up commands need bash")


def stand_in(path, version):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\necho Python {version}\n")
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def find(tmp_path):
    """On a machine whose `python3` is too new."""
    stand_in(tmp_path / "bin/python3", "3.15.1")
    for tool in ("dirname", "cat"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    (tmp_path / "packaging").mkdir()
    script = shutil.copy(SCRIPT, tmp_path / "packaging")
    return lambda **variables: subprocess.run(
        [BASH, "-c", 'source "$0"; find_python 3.14', script],
        env={"PATH": str(tmp_path / "bin"), "HOME": str(tmp_path), **variables},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    "place",
    [
        "bin/python3.14",
        ".venv/bin/python",
        ".local/share/uv/python/cpython-3.14.8-linux-x86_64-gnu/bin/python3",
        ".pyenv/versions/3.14.8/bin/python3",
    ],
)
def test_it_is_found_beside_a_newer_one(find, tmp_path, place):
    path = stand_in(tmp_path / place, "3.14.8")
    assert find().stdout.strip() in (path, "python3.14")


def test_without_it_they_say_how_to_get_it(find):
    done = find()
    assert done.returncode == 1 and "uv python install 3.14" in done.stderr


def test_a_named_one_is_used_or_refused_and_never_passed_over(find, tmp_path):
    stand_in(tmp_path / "bin/python3.14", "3.14.8")
    own = stand_in(tmp_path / "own/python", "3.14.1")
    assert find(PYTHON=own).stdout.strip() == own
    assert "not Python 3.14" in find(PYTHON="python3").stderr
