from typing import Any

from django.core.files.uploadhandler import TemporaryFileUploadHandler

_ENDING_KEPT = 16


class UploadHandler(TemporaryFileUploadHandler):
    """Django ends a temporary file's name with the upload's extension, which can be too long for a disk."""

    def new_file(self, field_name: str, file_name: str, *args: Any, **kwargs: Any) -> None:
        super().new_file(field_name, file_name[-_ENDING_KEPT:], *args, **kwargs)
        self.file_name = self.file.name = file_name
