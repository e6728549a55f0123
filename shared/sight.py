"""One look at a live agent: capture its pane, read it, and judge its dialog. The worker and `explain` share it."""

from msgspec import Struct

from sentinel.shared.agents.assess import assess
from sentinel.shared.agents.catalog import descriptions, recognise
from sentinel.shared.agents.files import AgentFiles
from sentinel.shared.agents.model import Assessment, Context, Mode, Reading, State
from sentinel.shared.agents.screen import read
from sentinel.shared.host import panes, processes
from sentinel.shared.host.discovery import Agent
from sentinel.shared.host.tmux import TmuxError
from sentinel.shared.policy.model import Rules


class Sight(Struct, frozen=True, kw_only=True):
    reading: Reading
    assessment: Assessment | None = None
    """Set when there is a dialog, unless that is the hook route's."""
    obstacle: str | None = None
    """Why no key can be sent for now, whatever the verdict."""
    stamp: str = ""
    foreground: str = ""
    size: tuple[int, int] | None = None
    """None if the pane could not be captured."""


class Eye:
    def __init__(self, agent: Agent, mode: Mode | None = None) -> None:
        self.agent = agent
        self.description = descriptions()[agent.name]
        self.mode = mode
        """The last mode on screen; a dialog hides it."""
        never_asks = self.description.process.never_asks
        self._bypass = bool(never_asks and never_asks.search(" ".join(processes.argv(agent.process.pid))))
        self._files = AgentFiles(self.description)

    def look(self, rules: Rules) -> Sight:
        assert self.agent.pane
        try:
            capture = panes.capture(self.agent.pane)
        except TmuxError as error:
            return blind(str(error))
        reading = read(self.description, capture.screen)
        self.mode = Mode.BYPASS if self._bypass else reading.mode or self.mode
        assessment = None
        if reading.dialog:
            if not (context := self._context()):
                return blind("the agent is not in the foreground, or its process cannot be read")
            assessment = assess(self.description, reading.dialog, context, rules, self._files)
        return Sight(
            reading=reading,
            assessment=assessment,
            obstacle=capture.obstacle or (reading.dialog.obstacle if reading.dialog else None),
            stamp=capture.stamp,
            foreground=capture.command,
            size=(capture.screen.width, capture.screen.height),
        )

    def _context(self) -> Context | None:
        """None unless the process is still this agent, in the foreground: an `exec` keeps pid and start time."""
        pid = self.agent.process.pid
        stat, argv = self.agent.process.stat(), processes.argv(pid)
        if not (stat and stat.foreground and recognise(stat.name, argv) is self.description):
            return None
        if not (cwd := processes.cwd(pid)):
            return None
        environ = processes.environ(pid)
        return Context(cwd=cwd, pid=pid, argv=tuple(argv), environ=environ, mode=self.mode)


def blind(why: str) -> Sight:
    return Sight(reading=Reading(state=State.UNKNOWN, note=why))
