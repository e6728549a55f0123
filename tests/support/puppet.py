"""A fake agent that a test steers over a socket, and that logs every key it gets.

The rig runs it through a script named after the agent. Orders are JSON datagrams:
    {"ask": [command, ...]}   one dialog after another; with "run", an approved command really runs,
                              "lag" is how long the first key lies unread, "deaf" ignores keys, and "stalled" resizes
    {"show": "idle" | "working"}, {"rows": [...]}, {"flood": true}
    {"execute": [argv]}       runs a child, with "input" if given, and logs its output when it ends
"""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

from sentinel.client.demo.actor import Terminal


class Puppet:
    def __init__(self, agent, prefix):
        self.log_path = Path(f"{prefix}.log")
        self.orders = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.orders.bind(f"{prefix}.sock")
        self.terminal = Terminal(agent)
        self.order = {}
        self.pending = []
        self.working = False
        self.jobs = []

    def log(self, event, **fields):
        with self.log_path.open("a") as file:
            file.write(json.dumps({"event": event, "at": time.monotonic(), **fields}) + "\n")

    def next_dialog(self):
        self.working = not self.pending
        if self.pending:
            self.log("asked", command=self.pending[0])
            self.terminal.dialog(self.pending[0])
        else:
            self.terminal.prompt(working=True)

    def key(self, key):
        if not self.pending or self.order.get("deaf") or key not in (self.terminal.look.approve_key, "n", "\x1b"):
            self.log("stray", key=key)
            return
        command = self.pending.pop(0)
        approved = key == self.terminal.look.approve_key
        self.log("approved" if approved else "refused", command=command)
        if approved and self.order.get("run"):
            quiet = subprocess.DEVNULL
            self.jobs.append(subprocess.Popen(["sh", "-c", command], stdin=quiet, stdout=quiet, stderr=quiet))
        self.next_dialog()

    def execute(self, order):
        done = subprocess.run(order["execute"], input=order.get("input", ""), capture_output=True, text=True)
        self.log("executed", order=order, status=done.returncode, output=done.stdout + done.stderr)

    def obey(self, order):
        if "execute" in order:
            threading.Thread(target=self.execute, args=[order], daemon=True).start()
            return
        self.order, self.pending, self.working = order, order.get("ask", []), order.get("show") == "working"
        if self.pending:
            self.next_dialog()
        elif "rows" in order:
            self.terminal.draw(order["rows"])
        else:
            self.terminal.prompt(self.working)

    def resized(self, *_):
        if not self.order.get("stalled") and self.pending:
            self.terminal.forget()
            self.terminal.dialog(self.pending[0])

    def serve(self):
        signal.signal(signal.SIGWINCH, self.resized)
        self.terminal.prompt(working=False)
        self.log("ready", pid=os.getpid())
        while True:
            flood = self.order.get("flood")
            ready, _, _ = select.select([0, self.orders], [], [], 0 if flood else 0.1 if self.working else None)
            if 0 in ready:
                time.sleep(self.order.pop("lag", 0))
                if not (keys := os.read(0, 1024)):
                    return
                for key in keys.decode():
                    self.key(key)
            if self.orders in ready:
                self.obey(json.loads(self.orders.recv(1 << 16)))
            if flood:
                os.write(1, b"\x1b[1;1Hnoise" * 10_000)
            elif self.working and not ready:
                self.terminal.prompt(working=True)
            self.jobs = [job for job in self.jobs if job.poll() is None]


def main():
    Puppet(Path(sys.argv[0]).name, sys.argv[1]).serve()
