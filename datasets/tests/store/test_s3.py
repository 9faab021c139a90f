from tests.support.installation import Installation
from tests.support.servers import S3

KEYS = {"AWS_ACCESS_KEY_ID": "tests", "AWS_SECRET_ACCESS_KEY": "tests", "AWS_EC2_METADATA_DISABLED": "true"}


def test_a_link_is_signed_for_the_regions_own_host(tmp_path):
    """Signing contacts nobody."""
    installation = Installation(tmp_path, REPLAB_S3_BUCKET="lab", AWS_REGION="eu-central-2", **KEYS)
    link = installation.python(
        "from django.core.files.storage import default_storage as s; print(s.url('a'))"
    )
    assert link.startswith("https://lab.s3.eu-central-2.amazonaws.com/a?")
    assert "eu-central-2%2Fs3%2Faws4_request" in link


def test_a_large_file_is_not_read_into_memory(tmp_path):
    (tmp_path / "large").write_bytes(bytes(80 * 2**20))
    code = f"""
import pathlib, tracemalloc
from replab_datasets import storage
sha256 = storage.put_file(pathlib.Path({str(tmp_path / "large")!r}))
tracemalloc.start()
print(storage.local_path(sha256).stat().st_size >> 20, tracemalloc.get_traced_memory()[1] >> 20)
"""
    with S3() as server:
        size, peak = map(int, Installation(tmp_path / "home", **server.environment).python(code).split())
    assert size == 80
    assert peak < 60
