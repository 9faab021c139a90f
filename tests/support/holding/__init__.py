"""An installation whose jobs can be held, so that a test meets them at work however fast the machine is."""

import os
from contextlib import contextmanager
from pathlib import Path

from tests.support import SOURCES, wait_until
from tests.support.installation import Installation


class HoldingInstallation(Installation):
    def __init__(self, home, **environment):
        path = os.pathsep.join([SOURCES, str(Path(__file__).parent)])
        super().__init__(home, PYTHONPATH=path, HOLD_FOLDER=str(home), **environment)

    @contextmanager
    def holding(self, step):
        """Until it ends, a job stops part of the way through the step that starts with these words."""
        gate = self.home / "step"
        gate.write_text(step)
        try:
            yield
        finally:
            gate.unlink()

    def held(self):
        """Waits until a job is held, and gives the id of its process."""
        marker = wait_until(lambda: next(self.home.glob("*.held"), None), what="a job to be held")
        marker.unlink()
        return int(marker.stem)

    def process_of(self, job_id):
        """The id of the process that made the job's latest attempt."""
        return int((self.home / f"{job_id}.pid").read_text())
