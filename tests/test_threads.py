from threadpoolctl import threadpool_info

from hela.threads import chunks, map_in_threads, serial_blas


def blas_threads():
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]


def test_overlapping_holders_give_blas_its_threads_back():
    with serial_blas():
        pass
    before, first, second = blas_threads(), serial_blas(), serial_blas()
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert 1 in blas_threads()
    second.__exit__(None, None, None)
    assert blas_threads() == before


def test_work_comes_back_in_order():
    assert map_in_threads(lambda rows: sum(range(10)[rows]), chunks(10, 4), n_jobs=3) == [6, 22, 17]
