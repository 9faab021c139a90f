"""What `.ci/wheel` asks of an installed wheel: `python -m tests.installed_wheel WHEEL ENVIRONMENT`."""

import os
import sys
import zipfile
from pathlib import Path

import requests

from tests.support import SHARED_DATA
from tests.support.installation import Installation
from tests.support.isolation import forget_real_installation


def check(wheel, installation):
    with zipfile.ZipFile(wheel) as archive:
        top_level = {name.split("/")[0] for name in archive.namelist()}
    assert all(name.startswith("replab") for name in top_level), top_level
    places = installation.python("from datasets import load_dataset; import replab; print(replab.__file__)")
    assert Path(places).is_relative_to(Path.cwd()), places

    counted = installation.json("count", SHARED_DATA / "clips" / "squat_06.mp4")
    assert (counted["action"], counted["count"]) == ("squat", 8), counted

    api = installation.create_user()
    installation.serve()
    assert "Sign in" in requests.get(installation.url, timeout=60).text
    assert requests.get(f"{installation.url}/static/css/base.css", timeout=60).ok
    assert api.finished(api.post("demo/")["id"])["state"] == "done"


if __name__ == "__main__":
    wheel, environment = map(Path, sys.argv[1:])
    forget_real_installation()
    os.chdir(environment)
    installation = Installation(environment / "home", PYTHONPATH="")
    installation.executable = environment / "bin" / "python"
    try:
        check(wheel, installation)
    finally:
        installation.close()
    print("The wheel counts, serves and runs a job beside Hugging Face's datasets.")
