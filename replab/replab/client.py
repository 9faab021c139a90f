"""`Client`: a RepLab server, through its REST API."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Self

import httpx2

from replab_core.errors import Conflict, UserError
from replab_datasets.formats.writing.spreadsheet import csv_bytes

Json = dict[str, Any]
Named = str | int
"""A dataset's name or a release's NAME@1, or the id of either."""

type ByClip[Value] = Mapping[str, Value] | Iterable[tuple[str, Value]]
"""By each clip's name. Where clips share a name, give pairs in the release's order."""

_POLL_SECONDS = 0.2
_TIMEOUT = httpx2.Timeout(600, connect=10)


class Client:
    """Answers are the API's own JSON. Whatever the server refuses raises `UserError` with its reason."""

    def __init__(self, url: str, token: str) -> None:
        self._url = url.rstrip("/").removesuffix("/api")
        self._http = httpx2.Client(
            base_url=f"{self._url}/api/",
            headers={"Authorization": f"Token {token.strip()}"},
            timeout=_TIMEOUT,
            follow_redirects=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._http.close()

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Any route, such as `request("POST", "releases/1/train/", json={…})`."""
        with self._answer(method, path, **options) as response:
            if not response.read():
                return None
            if not _is_json(response):
                raise UserError(f"{response.url} did not answer in JSON. Is RepLab at {self._url}?")
            return response.json()

    def datasets(self) -> list[Json]:
        return self._listed("datasets/")

    def create_dataset(self, name: str, description: str = "") -> Json:
        return self.request("POST", "datasets/", json={"name": name, "description": description})

    def clips(self, dataset: Named, **filters: str) -> list[Json]:
        """`filters` are those of the clip list, such as `split`, `action`, `state` and `search`."""
        return self._listed(f"datasets/{self._dataset_id(dataset)}/clips/", **filters)

    def releases(self, dataset: Named) -> list[Json]:
        return self._listed(f"datasets/{self._dataset_id(dataset)}/releases/")

    def challenges(self) -> list[Json]:
        """Those that you may enter or organise."""
        return self._listed("challenges/")

    def jobs(self, **filters: str) -> list[Json]:
        """Newest first. `filters` are `state` and `kind`."""
        return self._listed("jobs/", **filters)

    def upload(
        self, dataset: Named, video: str | PathLike[str], action: str = "", split: str = "train"
    ) -> Json:
        """Adds a video as a clip. A job then prepares it."""
        path = Path(video)
        if not path.is_file():
            raise UserError(f"There is no file at {path}.")
        with path.open("rb") as file:
            form = {"files": {"file": (path.name, file)}, "data": {"action": action, "split": split}}
            return self.request("POST", f"datasets/{self._dataset_id(dataset)}/clips/", **form)

    def download_release(
        self, release: Named, target: str | PathLike[str], format: str = "replab", videos: bool = False
    ) -> Path:
        """Writes the release's archive to `target`, a .zip file, which appears whole or not at all."""
        path = Path(target)
        if path.suffix.lower() != ".zip":
            raise UserError(f"A release comes as a zip archive, so {path.name} must end in .zip.")
        release_id = self._release_id(release)
        if any(each["id"] == release_id and each["role"] == "entrant" for each in self.challenges()):
            address = self._challenge_data(release_id, format, videos)
        else:
            address = self._export(release_id, format, videos)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.partial")
        try:
            with self._answer("GET", address) as response, partial.open("wb") as file:
                file.writelines(response.iter_bytes())
            return partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def submit_predictions(
        self,
        release: Named,
        method: str,
        counts: ByClip[float | None],
        cycles: ByClip[Iterable[tuple[int, int]]] = (),
        *,
        description: str = "",
        link: str = "",
        preview: bool = False,
        replaces: int | None = None,
    ) -> Json:
        """Ranks `method` by its count for each test clip. A `preview` is only scored."""
        files = {"file": ("predictions.csv", _predictions_table(counts, cycles))}
        form = {"method": method, "description": description, "link": link, "preview": preview}
        if replaces is not None:
            form["replaces"] = replaces
        return self.request(
            "POST", f"releases/{self._release_id(release)}/predictions/", files=files, data=form
        )

    def edit_entry(self, run: int, **changes: str | bool) -> Json:
        """`changes` are `method`, `description`, `link`, and `ranked`, which ranks or withdraws it."""
        return self.request("PATCH", f"runs/{run}/", json=changes)

    def delete_run(self, run: int) -> None:
        self.request("DELETE", f"runs/{run}/")

    def leaderboard(self, release: Named, protocol: str = "blind") -> list[Json]:
        path = f"releases/{self._release_id(release)}/leaderboard/"
        return self.request("GET", path, params={"protocol": protocol})["entries"]

    def wait(self, job: int | Json, timeout: float | None = None) -> Json:
        """The job once it is done. One that fails raises `UserError`; too long a wait, `TimeoutError`."""
        job_id = job if isinstance(job, int) else job["id"]
        started = time.monotonic()
        while True:
            latest = self.request("GET", f"jobs/{job_id}/")
            state, title = latest["state"], latest["title"]
            if state == "done":
                return latest
            if state not in ("queued", "running"):
                raise UserError(latest["error"] or f"“{title}” was cancelled.")
            if timeout is not None and time.monotonic() - started > timeout:
                raise TimeoutError(f"“{title}” is still {state} after {timeout:g} seconds.")
            time.sleep(_POLL_SECONDS)

    def _export(self, release_id: int, format: str, videos: bool) -> str:
        """The archive's address, once it is made."""
        export = self.request(
            "POST", f"releases/{release_id}/exports/", json={"format": format, "videos": videos}
        )
        if not export["download"]:
            self.wait(export["job"])
        return f"exports/{export['id']}/file/"

    def _challenge_data(self, release_id: int, format: str, videos: bool) -> str:
        """The address of the archive for entrants, which has no test labels, once it is made."""
        if format != "replab":
            raise UserError("A challenge's data comes in the format replab alone.")
        path = f"releases/{release_id}/challenge/data/"
        query = f"?videos={json.dumps(videos)}"
        data = self.request("POST", path, json={"videos": videos})
        while not data["ready"]:
            if data["error"]:
                raise UserError(data["error"])
            time.sleep(_POLL_SECONDS)
            data = self.request("GET", f"{path}{query}")
        return f"{path}file/{query}"

    def _dataset_id(self, dataset: Named) -> int:
        if isinstance(dataset, int):
            return dataset
        for each in self.datasets():
            if each["name"] == dataset:
                return each["id"]
        raise UserError(f"You are a member of no dataset called “{dataset}” at {self._url}.")

    def _release_id(self, release: Named) -> int:
        if isinstance(release, int):
            return release
        dataset, at, _ = release.rpartition("@")
        if not at:
            raise UserError(f"Name a release with its number, such as {release}@1.")
        for each in self.challenges():  # an entrant sees its dataset in no list
            if each["release"] == release:
                return each["id"]
        for each in self.releases(dataset):
            if each["release"] == release:
                return each["id"]
        raise UserError(f"There is no release {release} at {self._url}.")

    def _listed(self, path: str, **filters: str) -> list[Json]:
        rows: list[Json] = []
        page = 1
        while True:
            answer = self.request("GET", path, params={**filters, "page": page, "page_size": 1000})
            rows += answer["results"]
            if not answer["next"]:
                return rows
            page += 1

    @contextmanager
    def _answer(self, method: str, path: str, **options: Any) -> Iterator[httpx2.Response]:
        try:
            with self._http.stream(method, path, **options) as response:
                if response.is_error:
                    response.read()
                    refusal = Conflict if response.status_code == 409 else UserError
                    raise refusal(_reason(response))
                if response.request.method != method.upper():
                    # A redirect turns a POST into a GET, whose answer would pass for success.
                    raise UserError(f"{self._url} redirects to {response.url}. Use that host's address.")
                yield response
        except httpx2.RequestError as error:
            raise UserError(f"RepLab at {self._url} cannot be reached: {error}") from error


def _pairs[Value](values: ByClip[Value]) -> Iterable[tuple[str, Value]]:
    return values.items() if isinstance(values, Mapping) else values


def _predictions_table(counts: ByClip[float | None], cycles: ByClip[Iterable[tuple[int, int]]]) -> bytes:
    # Clips may share a name. Each count then takes the first cycles of that name which are still unused.
    unused_cycles: dict[str, list[str]] = defaultdict(list)
    for name, spans in _pairs(cycles):
        unused_cycles[name].append(json.dumps([[int(start), int(end)] for start, end in spans]))
    rows = []
    for name, count in _pairs(counts):
        its_cycles = unused_cycles[name].pop(0) if unused_cycles[name] else None
        rows.append((name, None if count is None else float(count), its_cycles))
    if left_over := [name for name, unused in unused_cycles.items() if unused]:
        raise UserError(f"{left_over[0]} has cycles and no count.")
    return csv_bytes([("name", "count", "cycles"), *rows])


def _is_json(response: httpx2.Response) -> bool:
    return "json" in response.headers.get("Content-Type", "")


def _reason(response: httpx2.Response) -> str:
    if not _is_json(response):
        return f"{response.url} answered {response.status_code} {response.reason_phrase}."
    complaints = response.json()
    if detail := complaints.get("detail"):
        return detail
    return " ".join(f"{field}: {' '.join(map(str, problems))}" for field, problems in complaints.items())
