import os

import pytest

from tests.support.videos import FORMS, write_bar_coded


@pytest.mark.skipif(not hasattr(os, "sched_getscheduler"), reason="needs Linux")
def test_writing_av1_leaves_the_tests_at_ordinary_priority(tmp_path):
    write_bar_coded(tmp_path / "a.mp4", 2, FORMS["av1"])
    assert os.sched_getscheduler(0) not in (os.SCHED_FIFO, os.SCHED_RR)
