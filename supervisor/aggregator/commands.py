"""Carries out the requests of `control.sock`."""

import asyncio
import signal

from sentinel.shared.errors import SentinelError
from sentinel.shared.host import processes
from sentinel.shared.protocol import control
from sentinel.shared.protocol.control import Reply
from sentinel.shared.protocol.messages import Obeyed
from sentinel.shared.protocol.requests import Answer
from sentinel.shared.protocol.supervision import Aggregate, Configure, Link
from sentinel.shared.settings.model import Settings
from sentinel.supervisor.aggregator.fleet import Fleet
from sentinel.supervisor.aggregator.peers import started_by_agent
from sentinel.supervisor.aggregator.publish import status
from sentinel.supervisor.aggregator.wards import Publish

ANSWER_SECONDS = 8.0


class Commands:
    def __init__(self, fleet: Fleet, task: Aggregate, supervisor: Link, publish: Publish) -> None:
        self._fleet = fleet
        self._task = task
        self._supervisor = supervisor
        self._publish = publish
        self._answering: dict[str, asyncio.Future[str | None]] = {}

    async def obey(self, command: control.AnyCommand, peer: int) -> Reply:
        fleet = self._fleet
        match command:
            case control.GetStatus():
                return Reply(True, status=status.snapshot(fleet, self._task))
            case control.GetSettings():
                return Reply(True, settings=fleet.written)
            case control.GetInbox():
                return Reply(True, inbox=status.inbox(fleet))
        if await asyncio.to_thread(started_by_agent, peer, [member.agent for member in fleet.roster.members]):
            raise SentinelError("refused: a watched agent may not control Sentinel")
        if peer and not processes.stat(peer) and not isinstance(command, control.Pause):
            raise SentinelError("refused: the sender left before it could be told from an agent")
        match command:
            case control.Addressed(session, pane_id):
                fleet.set_paused(isinstance(command, control.Pause), session, pane_id)
            case control.Answering(request_id):
                await self._answer(request_id, Answer.YES if isinstance(command, control.Approve) else Answer.NO)
            case control.Off() | control.On():
                fleet.set_off(isinstance(command, control.Off))
                self._supervisor.send(Configure(fleet.written))
            case control.Reload():
                settings = await asyncio.to_thread(_read_settings)
                self._supervisor.send(Configure(settings))
                fleet.configure(settings)
                self._publish("settings.reloaded", {})
            case control.Stop():
                self._task.instance.process.send(signal.SIGTERM)
        return Reply(True)

    def hear(self, result: Obeyed) -> None:
        if (waiter := self._answering.get(result.request_id)) and not waiter.done():
            waiter.set_result(result.error)

    async def _answer(self, request_id: str, answer: Answer) -> None:
        if request_id in self._answering:
            raise SentinelError("that request is being answered already")
        self._fleet.instruct(request_id, answer)
        waiter = self._answering[request_id] = asyncio.get_running_loop().create_future()
        try:
            if error := await asyncio.wait_for(waiter, ANSWER_SECONDS):
                raise SentinelError(f"not answered: {error}")
        except TimeoutError:
            raise SentinelError("its worker did not say whether it answered; look at the pane") from None
        finally:
            del self._answering[request_id]


def _read_settings() -> Settings:
    # Imported here, so that a daemon that is never reloaded never holds a YAML parser.
    from sentinel.shared.settings import file

    return file.load()
