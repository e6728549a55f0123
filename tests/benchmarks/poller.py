"""The baseline: a watcher that captures every pane twice a second. Usage: poller.py SOCKET"""

import subprocess
import sys
import time

INTERVAL = 0.5


def tmux(*args):
    return subprocess.run(["tmux", "-S", sys.argv[1], *args], capture_output=True, text=True).stdout


if __name__ == "__main__":
    while True:
        next_round = time.monotonic() + INTERVAL
        for pane in tmux("list-panes", "-a", "-F", "#{pane_id}").split():
            if "Yes, proceed" in tmux("capture-pane", "-p", "-t", pane):
                tmux("send-keys", "-t", pane, "y")
        time.sleep(max(0, next_round - time.monotonic()))
