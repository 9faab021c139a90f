"""A study from its tables to an open challenge, through the command, Python, the API and the page.

python -m benchmarks.study [20] [10000]
"""

import sys
import tempfile
from pathlib import Path

import requests

import replab
from benchmarks.timing import timed
from tests.support.installation import Installation

SIZES = (20, 10_000)
REPETITIONS, CLIPS_PER_PERSON = 10, 4
SIGN_IN = """
from django.contrib.auth.models import User
from django.test import Client
client = Client()
client.force_login(User.objects.get())
print(client.cookies["replab_session"].value)
"""


def write_tables(folder, clips):
    cycles = (
        f"clip{clip}.mp4,squat,{30 * cycle},{30 * cycle + 30}"
        for clip in range(clips)
        for cycle in range(REPETITIONS)
    )
    (folder / "repetitions.csv").write_text("\n".join(["name,action,start_frame,end_frame", *cycles]))
    people = (f"clip{clip}.mp4,p{clip // CLIPS_PER_PERSON}" for clip in range(clips))
    (folder / "metadata.csv").write_text("\n".join(["file_name,person", *people]))


def time_commands(installation, folder):
    into_study = ("--dataset", "study")
    for feature, *arguments in (
        ("import repetitions", "import", folder / "repetitions.csv", *into_study, "--split", "train"),
        ("import fields", "import", folder / "metadata.csv", *into_study),
        ("split by person", "split", "study", "--by", "person"),
        ("cut a release", "release", "study"),
        ("export huggingface", "export", "study@1", folder / "hub", "--format", "huggingface"),
        ("export repetitions", "export", "study@1", folder / "rows", "--format", "repetitions"),
        ("doctor", "doctor"),
    ):
        with timed("command", feature):
            installation.json(*arguments)


def time_python(client, folder):
    with timed("Python", "download a release"):
        archive = client.download_release("study@1", folder / "study.zip")
    with timed("Python", "load it"):
        test = replab.load_release(archive, "test")
    counts, cycles = {clip.name: 9.5 for clip in test}, {clip.name: clip.cycles[1:] for clip in test}
    with timed("Python", "submit counts and cycles"):
        client.submit_predictions("study@1", "guess", counts, cycles)
    with timed("API", "open a challenge"):
        client.request("PUT", "releases/1/challenge/", json={"open": True})


def time_pages(installation):
    cookies = {"replab_session": installation.python(SIGN_IN)}
    for feature, path in (
        ("gallery", "datasets/1/?view=gallery"),
        ("leaderboard by person", "releases/1/leaderboard/?by=person"),
        ("challenge", "releases/1/challenge/"),
        ("results", "results/"),
        ("accounts", "accounts/"),
    ):
        with timed("page", feature):
            answer = requests.get(f"{installation.url}/{path}", cookies=cookies, allow_redirects=False)
        assert answer.status_code == 200, path


def main(clips, folder):
    print(f"{clips:,} clips", flush=True)
    installation = Installation(folder / "home")
    try:
        token = installation.create_user().token
        write_tables(folder, clips)
        time_commands(installation, folder)
        time_python(replab.Client(installation.serve().url, token), folder)
        time_pages(installation)
    finally:
        installation.close()


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or SIZES):
        with tempfile.TemporaryDirectory() as scratch:
            main(size, Path(scratch))
