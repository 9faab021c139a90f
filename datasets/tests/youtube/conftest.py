from tests.support.youtube import youtube  # noqa: F401
