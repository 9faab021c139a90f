"""What Compose makes of docker-compose.yml. No image is built or run."""

import os
import shutil
import subprocess

import pytest
import yaml

from tests.support import ROOT

COMPOSE = shutil.which("docker-compose")


@pytest.mark.skipif(not COMPOSE, reason="needs docker-compose")
def test_every_setting_in_the_env_file_reaches_every_process(tmp_path):
    settings = {
        "REPLAB_URL": "https://replab.example.org",
        "REPLAB_TIME_ZONE": "Europe/Paris",
        "REPLAB_YOUTUBE_COOKIES": "/config/cookies.txt",
        "AWS_REGION": "eu-west-3",
    }
    lines = settings | {"POSTGRES_PASSWORD": "unused", "YT_DLP_VERSION": "2027.1.1"}
    (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in lines.items()))
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    done = subprocess.run(
        [COMPOSE, "--profile", "gpu", "config"],
        cwd=tmp_path,
        env={name: os.environ[name] for name in ("PATH", "HOME")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    services = yaml.safe_load(done.stdout)["services"]
    for name in ("web", "worker", "gpu-worker"):
        assert settings.items() <= services[name]["environment"].items()
        assert services[name]["build"]["args"]["YT_DLP_VERSION"] == "2027.1.1"
        assert str(tmp_path / "config") in str(services[name]["volumes"])
