from tests.youtube import youtube  # noqa: F401
