"""A Celery transport for one machine: each queue is a folder, and each message a file.

kombu's own filesystem transport creates its files empty and then fills them, so a reader can crash on one.
This one fills in the methods that kombu documents for a virtual transport, and writes by renaming.
"""

import json
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import virtual


class FolderChannel(virtual.Channel):
    def _folder(self, queue: str) -> Path:
        folder = Path(self.connection.client.transport_options["folder"], queue)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _messages(self, queue: str) -> list[Path]:
        return sorted(self._folder(queue).glob("*.json"))

    def _put(self, queue: str, message: dict[str, Any], **options: Any) -> None:
        partial = self._folder(queue) / f"{time.time_ns()}-{uuid.uuid4().hex}.partial"
        partial.write_text(json.dumps(message))
        partial.rename(partial.with_suffix(".json"))

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        for path in self._messages(queue):
            # Of several readers, only one can unlink it. A power cut can leave it empty.
            with suppress(FileNotFoundError, json.JSONDecodeError):
                text = path.read_text()
                path.unlink()
                return json.loads(text)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._messages(queue))

    def _purge(self, queue: str) -> int:
        messages = self._messages(queue)
        for path in messages:
            path.unlink(missing_ok=True)
        return len(messages)


class FolderTransport(virtual.Transport):
    Channel = FolderChannel
    driver_type = driver_name = "folder"
    polling_interval = 0.1
