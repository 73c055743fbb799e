import gzip
import tracemalloc

import pytest
from xopen import xopen

from foldlens.base.files import PACKED_ENDINGS, open_unpacked, read_file, unpack
from foldlens.base.output import same_file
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


@pytest.mark.parametrize("name", ["a\0b", "x" * 300], ids=["NUL", "too long"])
def test_an_impossible_name_gets_our_own_error(name):
    assert not same_file(name, name)
    with pytest.raises(FoldlensError):
        read_file(name)


@pytest.mark.parametrize("ending", PACKED_ENDINGS)
def test_each_compression_is_known_by_content_limited_and_checked(tmp_path, ending):
    content = bytes(range(256)) * 8_000
    with xopen(path := tmp_path / f"file{ending}", "wb", threads=0) as stream:
        stream.write(content)
    packed = path.read_bytes()
    path = path.rename(tmp_path / "misnamed.gz")
    assert read_file(path) == content
    with open_unpacked(path) as stream:
        for place in (70_000, 300):
            stream.seek(place)
            assert stream.read(9) == content[place : place + 9]
    with pytest.raises(FoldlensError, match="limit of 1 MB"):
        read_file(path, limit=1_000_000)
    for damaged in (packed[:-20], packed[:6] + bytes([255] * 40) + packed[46:]):
        with pytest.raises(FoldlensError, match="truncated or damaged"):
            unpack(damaged, "x")
