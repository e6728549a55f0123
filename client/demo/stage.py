"""Sets the demo up in a scratch folder, which becomes this process's home."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sentinel.client import daemon, lifecycle, wording
from sentinel.client.demo import actor, janitor
from sentinel.client.demo.cast import CAST
from sentinel.shared.errors import SentinelError
from sentinel.shared.host import tmux
from sentinel.shared.instance import Options
from sentinel.shared.settings.model import Load, Settings

SETTINGS = Settings(load=Load(cpu=100, memory=100, jobs=2))
"""The machine's real load would only confuse a show in which nothing is really built."""
NARRATION_SECONDS = 45.0


@contextmanager
def set_up() -> Iterator[Path]:
    tmux.require()
    folder = Path(tempfile.mkdtemp(prefix="sentinel-demo-")).resolve()
    sweep = [sys.executable, "-P", "-m", janitor.__name__, str(folder)]
    with subprocess.Popen(sweep, stdin=subprocess.PIPE, start_new_session=True):
        # Nothing of the person's own may reach the simulated agents, such as the folder of their real settings.
        kept = {name: value for name, value in os.environ.items() if name in ("PATH", "LANG", "PYTHONPATH")}
        os.environ["HOME"] = str(folder)
        server = str(folder / janitor.SERVER)
        _start_actors(folder, server, kept | {"HOME": str(folder)})
        lifecycle.start(Options(servers=(server,)), SETTINGS)
        lifecycle.wait_for(lambda: (found := daemon.status()) and len(found.watching) == len(CAST), 10)
        yield folder


def _start_actors(folder: Path, server: str, environment: dict[str, str]) -> None:
    commands: list[str] = []
    for role in CAST:
        project, script = folder / role.session, folder / role.agent
        project.mkdir()
        # Sentinel knows an agent by the name of the script that its interpreter runs.
        script.write_text(f"import sys\nfrom {actor.__name__} import main\nmain(*sys.argv[1:])\n")
        commands += ["new-session", "-d", "-s", role.session, "-x100", "-y30", "-c", tmux.unexpanded(str(project))]
        commands += [sys.executable, str(script), str(folder), role.session, ";"]
    start = [tmux.program(), "-u", "-S", server, "-f", os.devnull, *commands[:-1]]
    done = subprocess.run(start, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode or done.stderr:
        raise SentinelError(f"tmux could not start the demo's server: {done.stderr}")


def raise_curtain(folder: Path, repeat: bool) -> None:
    (folder / "curtain").write_text("repeat" if repeat else "once")


def narrate(folder: Path) -> Iterator[str]:
    """The events of one performance."""
    to_come, deadline = sum(len(role.lines) for role in CAST), time.monotonic() + NARRATION_SECONDS
    for event in daemon.events(["decision.", "job.queued"]):
        if event:
            yield wording.event(*event)
            to_come -= event[0].startswith("decision.")
        else:
            # By the first quiet moment the subscription has reached the daemon.
            raise_curtain(folder, repeat=False)
        if not to_come:
            return
        if time.monotonic() > deadline:
            raise SentinelError(f"the demo stalled with {wording.count(to_come, 'call')} unanswered")
