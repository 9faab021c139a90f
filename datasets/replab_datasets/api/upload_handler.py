"""Receives an uploaded file under a name of our own."""

from typing import Any

from django.core.files.uploadhandler import TemporaryFileUploadHandler


class ScratchFileUploadHandler(TemporaryFileUploadHandler):
    """Django's own ends its temporary file like the upload, which the file system may refuse."""

    def new_file(self, field_name: str, file_name: str, *arguments: Any, **options: Any) -> None:
        super().new_file(field_name, "file", *arguments, **options)
        self.file_name = self.file.name = file_name
