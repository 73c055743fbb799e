import gzip
import os
import tracemalloc

import pytest

from foldlens.base.files import atomic_writer, read_file, same_file, write_file
from foldlens.errors import FoldlensError


def test_a_gzip_that_unpacks_to_gigabytes_is_refused_in_little_memory(tmp_path):
    (tmp_path / "large.gz").write_bytes(gzip.compress(bytes(50_000_000)) * 100)
    tracemalloc.start()
    with pytest.raises(FoldlensError, match="limit of 500 MB"):
        read_file(tmp_path / "large.gz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000_000


def test_a_gzip_longer_than_one_chunk_is_read_whole(tmp_path):
    content = b"0123456789" * 2_000_000
    (tmp_path / "long.gz").write_bytes(gzip.compress(content, 1))
    assert read_file(tmp_path / "long.gz") == content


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


@pytest.mark.parametrize("name", ["a\0b", "x" * 300], ids=["NUL", "too long"])
def test_an_impossible_name_gets_our_own_error(name):
    assert not same_file(name, name)
    with pytest.raises(FoldlensError):
        read_file(name)
