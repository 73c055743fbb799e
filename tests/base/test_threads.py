import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

import foldlens
from foldlens.base.threads import one_blas_thread
from foldlens_resources import ROOT


def blas_threads():
    """NumPy's. SciPy may have loaded another library since."""
    return min(a["num_threads"] for a in ThreadpoolController().select(user_api="blas").info())


@pytest.fixture
def two_threads():
    if not ThreadpoolController().select(user_api="blas").info():
        pytest.skip("this NumPy's BLAS has no threads to limit")
    with threadpool_limits(2, "blas"):
        yield


def test_the_last_call_to_leave_restores_the_callers_threads(two_threads):
    with pytest.raises(ZeroDivisionError), one_blas_thread:
        with one_blas_thread:
            assert blas_threads() == 1
        assert blas_threads() == 1
        raise ZeroDivisionError
    assert blas_threads() == 2


def test_an_analysis_runs_on_one_thread(two_threads):
    seen = set()
    foldlens.analyse(
        ROOT / "examples" / "4ZHL.cif.gz", progress=lambda *_: seen.add(blas_threads())
    )
    assert seen == {1}
    assert blas_threads() == 2
