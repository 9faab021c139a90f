import os


def forget_real_installation():
    """So that no test or benchmark writes to the database, queue or files that a shell points at."""
    for name in ("DATABASE_URL", "REPLAB_BROKER_URL", "REPLAB_FILES", "REPLAB_S3_BUCKET", "REPLAB_HTTPS"):
        os.environ.pop(name, None)
