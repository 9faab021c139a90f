"""A member of a dataset, working through the API."""


def marks(**frames):
    return [{"kind": kind, "frame": frame, "origin": "placed"} for kind in frames for frame in frames[kind]]


ONE_CYCLE = marks(start=[10], pose1=[10], pose2=[25], end=[40])


class Person:
    def __init__(self, api, dataset):
        self.api, self.dataset = api, dataset

    def read(self, clip, route="annotation"):
        return self.api.get(f"/api/clips/{clip.pk}/{route}/").json()

    def post(self, clip, route, **body):
        response = self.api.post(f"/api/clips/{clip.pk}/{route}/", body)
        clip.refresh_from_db()
        return response

    def save(self, clip, given, version=None, route="annotation", **more):
        version = self.read(clip, route)["version"] if version is None else version
        response = self.api.put(
            f"/api/clips/{clip.pk}/{route}/", {"version": version, "marks": given, **more}
        )
        clip.refresh_from_db()
        return response

    def submit(self, clip, route="annotation", **body):
        return self.post(clip, f"{route}/submit", **{"version": self.read(clip, route)["version"], **body})

    def label(self, clip, given=ONE_CYCLE, route="annotation", **more):
        assert self.save(clip, given, route=route, **more).status_code == 200
        assert self.submit(clip, route).status_code == 200

    def of_dataset(self, route, method="get", **body):
        return getattr(self.api, method)(f"/api/datasets/{self.dataset.pk}/{route}/", body)

    def next(self, **body):
        return self.of_dataset("next-clip", "post", **body).json()["clip"]

    def rule(self, **rules):
        assert self.of_dataset("labelling", "patch", **rules).status_code == 200
