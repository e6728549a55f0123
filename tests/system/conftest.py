from contextlib import ExitStack

import pytest

from tests.support.real.launcher import RealAgent
from tests.support.rig import Watched

ARGS = {"claude": [], "codex": ["--no-daemon"]}


@pytest.fixture
def launch(rig):
    """Starts a real agent in the project, and gives it with its place in the status."""
    rig.run("git", "init", "-q", "-b", "main")
    with ExitStack() as running:

        def launch(name, size=(120, 40), args=None):
            args = ARGS[name] if args is None else args
            agent = running.enter_context(RealAgent(name, rig.socket, rig.home, rig.project, size, args))
            return agent, Watched(rig, agent.pane)

        yield launch
