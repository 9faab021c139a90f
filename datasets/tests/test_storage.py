import hashlib
import io

import pytest

from replab_datasets import storage


def test_a_file_is_named_by_its_content_and_stored_once(db, tmp_path):
    (tmp_path / "copy").write_bytes(b"one content")
    sha256 = storage.put_bytes(b"one content")
    assert sha256 == storage.put_file(tmp_path / "copy") == hashlib.sha256(b"one content").hexdigest()
    assert list(storage.stored_hashes()).count(sha256) == 1
    assert storage.local_path(sha256).read_bytes() == b"one content"


def test_a_write_that_fails_half_way_leaves_no_file(tmp_path):
    class Breaks(io.BytesIO):
        def read(self, size):
            if self.tell():
                raise OSError("No space left on device")
            return super().read(2)

    with pytest.raises(OSError, match="No space"):
        storage.write_atomically(tmp_path / "file", Breaks(b"half of this"))
    assert list(tmp_path.iterdir()) == []
