import os

import pytest

from foldlens.base.output import atomic_writer, write_file
from foldlens.errors import FoldlensError


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    write_file(tmp_path / "kept", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FoldlensError, match="kept cannot be written: no space left"):
        write_file(tmp_path / "kept", "new")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("kept", "old")]


def test_an_interrupted_write_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_writer(tmp_path / "new") as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write to any folder")
def test_a_read_only_folder_leaves_the_old_file_whole(tmp_path):
    write_file(tmp_path / "kept", "old")
    tmp_path.chmod(0o555)
    with pytest.raises(FoldlensError, match="permission denied"):
        write_file(tmp_path / "kept", "new")
    assert (tmp_path / "kept").read_text() == "old"


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    (path := tmp_path / "kept").write_text("old")
    path.chmod(0o444)
    if os.geteuid() == 0:  # root may write to anything
        monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(FoldlensError, match="read-only"):
        write_file(path, "new")
    assert path.read_text() == "old"
