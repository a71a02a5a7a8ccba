import io
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hela.errors import InputError
from hela.hdf5 import open_hdf5


def made(fill):
    stream = io.BytesIO()
    with h5py.File(stream, "w") as file:
        fill(file)
    return stream.getvalue()


def refusal(source, **limits):
    """Content goes through a file, which spares the process that an upload gets."""
    with TemporaryDirectory() as folder:
        if isinstance(content := source, bytes):
            (source := Path(folder, "x.h5")).write_bytes(content)
        with pytest.raises(InputError) as raised, open_hdf5(source, **limits):
            pytest.fail("the file was opened")
    return str(raised.value)


SOUND = made(lambda file: file.create_dataset("a/b", data=np.arange(5000.0), compression="gzip", shuffle=True))


@pytest.fixture
def other_file(tmp_path):
    (tmp_path / "other.h5").write_bytes(SOUND)
    return str(tmp_path / "other.h5")


def test_a_path_and_its_content_read_alike(other_file):
    for source in (other_file, SOUND):
        with open_hdf5(source, max_bytes=50_000) as file:
            np.testing.assert_array_equal(file["a/b"], np.arange(5000))


@pytest.mark.parametrize("content", [b"", b"wavelength,flux\n1,2\n", bytes(range(256)) * 20])
def test_other_content_is_not_hdf5(content):
    assert "not an HDF5 file" in refusal(content)


def test_a_missing_file_and_a_folder(tmp_path):
    assert "no file" in refusal(tmp_path / "absent.h5")
    assert "no file" in refusal(tmp_path)


@given(st.integers(8, len(SOUND) - 1))
def test_truncation_anywhere(length):
    assert "truncated" in refusal(SOUND[:length])


def test_damage_that_shows_on_reading():
    damaged = SOUND[:-200] + bytes(100) + SOUND[-100:]
    with pytest.raises(InputError, match="damaged"), open_hdf5(damaged) as file:
        file["a/b"][()]


def test_an_upload_is_refused_under_its_own_name(other_file):
    content = made(lambda file: file.update(x=h5py.ExternalLink(other_file, "a")))
    with pytest.raises(InputError, match=r"^µ.h5 holds links"), open_hdf5(content, label="µ.h5"):
        pytest.fail("the file was opened")


def test_an_upload_that_sends_the_library_into_a_loop():
    content = bytearray(made(lambda file: file.attrs.update(title="abc")))
    heap = content.index(b"GCOL")
    content[heap + 16 : heap + 32] = bytes(16)  # the heap's first object now has no size
    with pytest.raises(InputError, match="damaged"), open_hdf5(bytes(content)):
        pytest.fail("the file was opened")


def test_links_are_not_followed(other_file):
    for link in (h5py.ExternalLink(other_file, "a"), h5py.SoftLink("/elsewhere")):
        assert "other files" in refusal(made(lambda file, link=link: file.create_group("deep").update(x=link)))


def test_external_storage(other_file):
    assert "other files" in refusal(made(lambda file: file.create_dataset("x", 8, "u1", external=[(other_file, 0, 8)])))


def test_virtual_dataset(other_file):
    layout = h5py.VirtualLayout((5000,), float)
    layout[:] = h5py.VirtualSource(other_file, "a/b", (5000,))
    assert "other files" in refusal(made(lambda file: file.create_virtual_dataset("x", layout)))


def test_a_group_that_contains_itself():
    with open_hdf5(made(lambda file: file.create_group("a").update(loop=file["a"]))) as file:
        assert list(file) == ["a"]


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ({"shape": (10**6, 10**6), "chunks": (1000, 1000)}, "expands to 8,000,000 MB"),
        ({"shape": (2,), "maxshape": (None,), "chunks": (4 * 10**8,)}, "expands to 3,200 MB"),
        ({"shape": (10**7,), "chunks": (1,)}, "chunks"),
        ({"shape": (10,), "compression": "lzf"}, "other than gzip"),
        ({"shape": (10**5,), "dtype": h5py.string_dtype()}, "variable-length"),
    ],
)
def test_limits(layout, cause):
    assert cause in refusal(made(lambda file: file.create_dataset("x", **{"dtype": float} | layout)))


def test_the_limit_is_on_all_datasets_together():
    content = made(lambda file: file.update(a=np.zeros(1000), b=np.zeros(1000)))
    assert "over the limit" in refusal(content, max_bytes=15_999)


def test_too_many_entries():
    assert "entries" in refusal(made(lambda file: [file.create_group(str(index)) for index in range(2001)]))


def test_a_chunk_that_inflates_beyond_its_declared_size():
    def fill(file):
        dataset = file.create_dataset("x", (10,), float, compression="gzip")
        dataset.id.write_direct_chunk((0,), zlib.compress(bytes(5_000_000)))

    assert "beyond the size that it declares" in refusal(made(fill), max_bytes=1_000_000)
