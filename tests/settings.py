"""The real settings, on a throwaway data folder. REPLAB_TEST_DATABASE_URL runs the tests on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

from tests.support import SOURCES
from tests.support.isolation import forget_real_installation

_database_url = os.environ.get("REPLAB_TEST_DATABASE_URL")
forget_real_installation()
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # tests run side by side
os.environ["PYTHONPATH"] = SOURCES
os.environ["REPLAB_HOME"] = tempfile.mkdtemp(prefix="replab-tests-")
atexit.register(shutil.rmtree, os.environ["REPLAB_HOME"], ignore_errors=True)

import dj_database_url  # noqa: E402

from replab.settings import *  # noqa: E402, F403
from replab.settings import DATABASES, REPLAB_HOME  # noqa: E402

if _database_url:
    DATABASES["default"] = dj_database_url.parse(_database_url)
else:
    # A file, not memory, so that threads each have a connection of their own as in production.
    DATABASES["default"] |= {"TEST": {"NAME": str(REPLAB_HOME / "tests.sqlite3")}, "CONN_MAX_AGE": 0}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
