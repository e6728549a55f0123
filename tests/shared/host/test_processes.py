import os
import subprocess

import pytest

from sentinel.shared.host import processes
from sentinel.shared.host.processes import Process
from tests.support.rig import until


@pytest.mark.parametrize("procfs", [True, False])
def test_both_ways_of_reading_a_process(monkeypatch, tmp_path, procfs):
    monkeypatch.setattr(processes, "HAS_PROCFS", procfs and processes.HAS_PROCFS)
    odd = tmp_path / "a) b (c"
    odd.symlink_to("/bin/sh")
    with subprocess.Popen([odd], stdin=subprocess.PIPE, start_new_session=True) as child:
        process = Process.of(child.pid)
        until(lambda: process.stat().name == odd.name)
        assert not process.in_foreground()
        assert child.pid in processes.family(os.getpid())
        assert Process.from_key(process.key) == process
        assert not Process(child.pid, process.started + 1).alive()
        child.stdin.close()
        until(lambda: not process.alive())
