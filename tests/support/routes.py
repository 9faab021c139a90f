from django.urls import get_resolver, reverse

from tests.support.world import parameters_for


def routes(patterns=None):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        yield from routes(pattern.url_patterns) if hasattr(pattern, "url_patterns") else [pattern]


def page_addresses(world):
    """Each route outside the API whose parameters the world has."""
    for route in routes():
        values = parameters_for(route.pattern.converters, world)
        if not route.name.startswith("api-") and set(route.pattern.converters) <= set(values):
            yield reverse(route.name, kwargs={name: values[name] for name in route.pattern.converters})
