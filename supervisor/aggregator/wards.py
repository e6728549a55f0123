"""What the aggregator knows about each agent while it runs."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from sentinel.shared.policy.model import Rules
from sentinel.shared.protocol.messages import Seen, ToWorker
from sentinel.shared.protocol.supervision import Member

Send = Callable[[int, ToWorker], None]
Publish = Callable[[str, dict[str, object]], None]


@dataclass
class Ward:
    """An agent that Sentinel looks after."""

    member: Member
    send: Send
    rules: Rules = field(default_factory=Rules)
    seen: Seen = field(default_factory=Seen)
    state_since: float = field(default_factory=time.time)
    connected: bool = False
    presses: deque[float] = field(default_factory=deque)
    """When it got its keys of the last minute."""

    @property
    def key(self) -> str:
        return self.member.agent.key

    def tell(self, message: ToWorker) -> None:
        if self.connected and self.member.worker_pid:
            self.send(self.member.worker_pid, message)

    def fields(self) -> dict[str, object]:
        return {"pane_id": self.member.agent.pane_id, "session": self.member.session, "agent": self.member.agent.name}
