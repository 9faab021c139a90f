"""Send a stored file, with HTTP Range. The caller has checked permission."""

from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.utils.cache import get_conditional_response
from django.utils.http import content_disposition_header
from werkzeug.http import parse_range_header

from replab_datasets import storage


def version_of(sha256: str) -> str:
    """Put this in an address as `?v=`, and the browser keeps the file."""
    return sha256[:16]


def serve(request: HttpRequest, sha256: str, content_type: str, download_as: str = "") -> HttpResponseBase:
    disposition = content_disposition_header(bool(download_as), download_as) or "inline"
    if not storage.is_local():
        bucket: Any = default_storage
        overrides = {"ResponseContentType": content_type, "ResponseContentDisposition": disposition}
        return HttpResponseRedirect(bucket.url(storage.stored_name(sha256), parameters=overrides))
    keeps = request.GET.get("v") == version_of(sha256)
    etag = f'"{sha256}"'
    response = get_conditional_response(request, etag) or _file_response(request, sha256, etag, content_type)
    response["Content-Disposition"] = disposition
    response["Accept-Ranges"] = "bytes"
    response["ETag"] = etag
    response["Cache-Control"] = "private, max-age=86400, immutable" if keeps else "private, no-cache"
    return response


def _file_response(request: HttpRequest, sha256: str, etag: str, content_type: str) -> HttpResponseBase:
    path = storage.local_path(sha256)
    size = path.stat().st_size
    asked = parse_range_header(request.headers.get("Range"))
    holds_this_file = request.headers.get("If-Range", etag) == etag
    if asked is None or len(asked.ranges) > 1 or not holds_this_file:
        start, end, status, headers = 0, size, 200, {}
    elif span := asked.range_for_length(size):
        (start, end), status = span, 206
        headers = {"Content-Range": f"bytes {start}-{end - 1}/{size}"}
    else:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    response = FileResponse(
        _Part(path, start, end), status=status, content_type=content_type, headers=headers
    )
    response["Content-Length"] = end - start
    response.block_size = 2**18
    return response


class _Part:
    """Some of a file. With `fileno`, the web server can have the kernel send it."""

    def __init__(self, path: Path, start: int, end: int) -> None:
        self._file, self._end = path.open("rb", buffering=0), end
        self._file.seek(start)
        self.fileno, self.close = self._file.fileno, self._file.close

    def read(self, size: int) -> bytes:
        return self._file.read(min(size, self._end - self._file.tell()))
