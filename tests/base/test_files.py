import gzip
import tracemalloc

import pytest

from foldlens.base.files import read_file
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
