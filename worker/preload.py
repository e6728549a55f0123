"""Prepares the supervisor's memory before it forks, so that workers share as much of it as they can.

A page stays shared only until a worker writes to it, and CPython writes whenever it first runs a piece of code: it
compiles patterns, fills lookup caches and specialises bytecode. So a made-up request is taken along the worker's
path here, with no tmux server and no aggregator there. That saves each worker 1 MB, and its first approval some time.

Even then, each function that a worker calls costs it a few pages of reference counts. That is why the code on
this path prefers plain `os` calls to the handier layers above them.
"""

import gc
import os
import socket

import msgspec

from sentinel.shared.agents.assess import assess
from sentinel.shared.agents.catalog import descriptions
from sentinel.shared.agents.description import Description
from sentinel.shared.agents.model import Context, Screen
from sentinel.shared.agents.screen import read
from sentinel.shared.host import tmux
from sentinel.shared.host.discovery import Agent
from sentinel.shared.host.panes import Pane
from sentinel.shared.host.processes import Process
from sentinel.shared.policy.judge import warm_up
from sentinel.shared.policy.model import Rules
from sentinel.shared.protocol.messages import Permit, Welcome
from sentinel.shared.protocol.supervision import Frame, Link, Watch
from sentinel.shared.sight import Sight
from sentinel.worker import uplink
from sentinel.worker.act.keys import guard
from sentinel.worker.approve import flow
from sentinel.worker.loop import Worker
from sentinel.worker.sense.pipe import Pipe

ROUNDS = 5
"""For each agent. CPython specialises a function once it has run eight times."""
NOWHERE = "/nonexistent/project"


def preload() -> None:
    warm_up()
    for description in [*descriptions().values()] * ROUNDS:
        _rehearse(description)
    gc.collect()
    # Otherwise each worker's collector would write to every object.
    gc.freeze()


def _rehearse(description: Description) -> None:
    this = Process.of(os.getpid())
    assert this
    pane = Pane(server=NOWHERE, server_pid=0, id="%0", pid=0)
    agent = Agent(name=description.name, process=this, folder=NOWHERE, pane=pane)
    screen = Screen(text=description.sample, width=50, height=20)
    tmux.require()
    ours, theirs = socket.socketpair()
    with ours, theirs:
        supervisor, worker = Link(ours), Worker(Watch(agent, dry_run=False), Link(theirs))
        assert worker.screen
        worker.uplink.connect()
        worker.use_tmux(0)
        worker.heed(uplink.decoder.decode(msgspec.msgpack.encode(Welcome(Rules(), ()))))
        supervisor.send(Frame(screen))
        worker.poller.wait(0)
        worker.screen.pipe = Pipe(os.dup(theirs.fileno()), description.cues)
        ours.send(screen.text.encode())
        reading = read(description, screen)
        if reading.dialog:
            context = Context(cwd=NOWHERE, pid=this.pid, environ={"HOME": os.path.dirname(NOWHERE)})
            sight = Sight(reading=reading, assessment=assess(description, reading.dialog, context, Rules()))
            guard(pane, sight)
            worker.screen.step(flow.Looked(0, sight, "0"))
            worker.heed(Permit("0"))
        worker.screen.pipe.close()
        worker.hooks.stop_listening()
        # No thread may be left, or the supervisor could not fork.
        worker.uplink.close()
