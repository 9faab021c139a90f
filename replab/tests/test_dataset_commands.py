from tests.support.tables import REPCOUNT, pose_layout, write


def test_the_commands_take_a_folder_through_audit_and_release_to_an_export(installation, tmp_path):
    folder = pose_layout(tmp_path / "in")
    imported = installation.json("import", folder, "--dataset", "lab")
    assert (imported["clips"], imported["key_poses"]) == ({"train": 2, "test": 2}, 3)
    findings = installation.json("audit", "lab", "--no-model")["findings"]
    assert [findings[0][field] for field in ("code", "split", "clip")] == ["empty-poses", "test", "d.mp4"]
    release = installation.json("release", "lab")
    assert (release["release"], len(release["sha256"])) == ("lab@1", 64)
    done = installation.run("export", "lab@1", tmp_path / "out", "--format", "countix-fitness-pose")
    assert "Note: Pose marks without a partner" in done.stdout
    assert (tmp_path / "out/annotation/pose_train.csv").read_text().splitlines()[
        2
    ] == "1,pull_ups,b.mp4,2,6,,"
    assert installation.json("release", "lab@1", "--compare", "lab@1")["unchanged"] == 5


def test_a_broken_table_gives_one_line_and_a_preview_makes_no_dataset(installation, tmp_path):
    done = installation.run(
        "import", write(tmp_path / "train.csv", REPCOUNT.replace(",41", ",x")), "--dataset", "lab"
    )
    assert (done.returncode, done.stderr) == (1, "train.csv, row 2, column L4: “x” is not a number.\n")
    assert (
        installation.json("import", write(tmp_path / "train.csv", REPCOUNT), "--dataset", "lab", "--preview")[
            "new"
        ]
        == 2
    )
    assert "There is no dataset called lab" in installation.run("audit", "lab").stderr
