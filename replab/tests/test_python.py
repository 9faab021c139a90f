"""`count`, `compare` and `poses`, and what importing them costs."""

import json
import subprocess
import sys

import numpy as np
import pytest

import replab
from tests.support import SHARED_DATA, needs_shared_data
from tests.support.exercises import exercise


def printed(*arguments):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, check=True
    ).stdout


@pytest.fixture
def squats(tmp_path):
    np.save(tmp_path / "squats.npy", exercise("squat", 5)[0].landmarks)
    return tmp_path / "squats.npy"


def test_importing_replab_loads_no_other_library():
    code = (
        "import sys; before = set(sys.modules); import replab\n"
        "print(sorted({name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names))"
    )
    assert printed("-c", code).strip() == "['replab', 'replab_core']"


def test_no_public_name_brings_torch_or_django(squats):
    code = (
        "import sys, replab; [getattr(replab, name) for name in replab.__all__]\n"
        f"print(replab.count({str(squats)!r}).count, {{'torch', 'django'}} & set(sys.modules))"
    )
    assert printed("-c", code).strip() == "5 set()"


def test_every_name_for_plug_ins_is_there():
    assert all(getattr(replab.methods, name) for name in replab.methods.__all__)
    assert not hasattr(replab.methods, "torch")


def test_files_and_sequences_give_what_the_commands_give(squats):
    poses = replab.poses(squats)
    assert replab.count(poses).repetitions == replab.count(str(squats)).repetitions
    command = json.loads(printed("-m", "replab", "compare", squats, squats, "--json"))
    assert replab.compare(poses, squats).to_json() == command


@needs_shared_data
def test_a_video_gives_the_poses_of_the_command(tmp_path):
    video = SHARED_DATA / "clips" / "squat_06.mp4"
    printed("-m", "replab", "poses", video, "--out", tmp_path)
    np.testing.assert_array_equal(replab.poses(video).landmarks, np.load(tmp_path / "squat_06.npy"))


@pytest.mark.parametrize("function", [replab.count, replab.poses, replab.load_release])
def test_a_missing_file_is_named(function):
    with pytest.raises(replab.UserError, match=r"nothing\.mp4"):
        function("nothing.mp4")
