"""Send a stored file, with HTTP Range. The caller has checked permission."""

from typing import Any

from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import StaticFile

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
    headers = {
        "Content-Type": content_type,
        "Content-Disposition": disposition,
        "Accept-Ranges": "bytes",
        "ETag": f'"{sha256}"',
        "Cache-Control": "private, max-age=86400, immutable" if keeps else "private, no-cache",
    }
    if request.headers.get("If-Range", headers["ETag"]) != headers["ETag"]:
        request.META.pop("HTTP_RANGE", None)  # the part that the client holds is of another file
    file = StaticFile(str(storage.local_path(sha256)), list(headers.items()))
    response = WhiteNoiseMiddleware.serve(file, request)
    response.block_size = 2**18
    return response
