import os
import signal

import pytest


@pytest.fixture
def killer():
    distributed = pytest.importorskip("distributed")

    def plugin(killed, after):
        class Kill(distributed.WorkerPlugin):
            """Kills the first worker to finish so many tasks, before it can hand the last over."""

            finished = 0

            def transition(self, key, start, finish, **_):
                self.finished += finish == "memory"
                if self.finished == after:
                    try:
                        killed.touch(exist_ok=False)
                    except FileExistsError:
                        return
                    os.kill(os.getpid(), signal.SIGKILL)

        return Kill()

    return plugin
