"""Checks that need a model. Higher apps register theirs in `AppConfig.ready()`."""

MODEL_CHECKS: list[str] = []


def register_check(path: str) -> None:
    """`module.function`, imported only where an audit runs.

    It is called as `function(clips, progress)` with a list of `ClipRecord`, and yields `Found`.
    """
    if path not in MODEL_CHECKS:
        MODEL_CHECKS.append(path)
