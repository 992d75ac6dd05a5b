"""The life of the server that the package starts."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import kerf

# It takes seconds on a card, and far longer on the emulator.
SLOW = """
import os, signal, sys, numpy, kerf
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
slow = kerf.Kernel("__global__ void slow(volatile int* y, int n) { for (int i = 0; i < n; i++) *y += 1; }", grid=1, block=1)
y = numpy.zeros(1, numpy.int32)
slow.run(y, 1)
if os.fork() == 0:
    sys.stdin.read()
    os._exit(0)
print("ready", flush=True)
try:
    slow.run(y, 10**7 if os.environ.get("KERF_TEST_GPU") else 2 * 10**9, timeout=600)
except KeyboardInterrupt:
    print("then", slow.run(y, 1).status)
"""


def descendants(pid):
    parents = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            head, _, tail = path.read_text().rpartition(")")
        except OSError:
            continue
        if tail.split()[0] != "Z":
            parents[int(path.parent.name)] = int(tail.split()[1]), head.partition("(")[2]
    found = {pid}
    while more := {child for child, (parent, _) in parents.items() if parent in found} - found:
        found |= more
    return {child for child in found if parents.get(child, (0, ""))[1] == "kerf"}


def wait_until_gone(pids):
    for _ in range(600):
        if not any(descendants(pid) for pid in pids):
            return
        time.sleep(0.1)
    pytest.fail(f"{pids} outlive Python")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_python(ending):
    with subprocess.Popen(
        [sys.executable, "-c", SLOW], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as script:
        assert script.stdout.readline() == "ready\n"
        time.sleep(0.3)
        started = descendants(script.pid)
        assert len(started) >= 2
        script.send_signal(ending)
        if ending == signal.SIGINT:
            assert script.stdout.readline() == "then unchecked\n"
        script.wait()
        wait_until_gone(started)


def test_a_server_that_died_is_replaced(scale):
    y = np.zeros(4, np.float32)
    scale(y, y + 1, 4, 2.0)
    servers = descendants(os.getpid())
    for pid in servers:
        os.kill(pid, signal.SIGKILL)
    wait_until_gone(servers)
    time.sleep(0.1)
    scale(y, y + 1, 4, 2.0)
    assert y[0] == 6


def test_a_missing_program_is_named(monkeypatch):
    monkeypatch.setenv("KERF_PROGRAM", "lost")
    with pytest.raises(kerf.MachineError, match="starting kerf: .*lost"):
        kerf.run("k.toml")
