from django.urls import reverse

from tests.support.routes import routes
from tests.support.world import parameters_for


def requests_to(names, world):
    for route in routes():
        if route.name in names:
            values = parameters_for(route.pattern.converters, world) | {"token_id": world.get("token_id")}
            if route.name in ("entry", "rank-entry"):
                values["run_id"] = world["entry_id"]
            address = reverse(route.name, kwargs={name: values[name] for name in route.pattern.converters})
            address += "?videos=true" * (route.name == "api-challenge-file")
            address += f"?since={world['release_id']}" * (route.name == "release-changes")
            view = getattr(route.callback, "cls", None)
            known = ("get", "post", "put", "patch", "delete")
            for method in [each for each in known if hasattr(view, each)] if view else known[:2]:
                yield route.name, method, address
