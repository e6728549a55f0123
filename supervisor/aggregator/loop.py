"""The aggregator's loop. It only routes; whatever scans processes or reads files runs in a thread."""

import asyncio
import fcntl
import logging
import time
from contextlib import suppress
from pathlib import Path

import msgspec
import zmq
import zmq.asyncio

from sentinel.shared import home
from sentinel.shared.errors import SentinelError
from sentinel.shared.history.database import explained, open_for_writing
from sentinel.shared.protocol import control
from sentinel.shared.protocol.control import Reply
from sentinel.shared.protocol.messages import FromWorker, Obeyed, Seen, ToWorker, Update
from sentinel.shared.protocol.supervision import Aggregate, Beat, Link, Roster
from sentinel.shared.settings.model import seconds
from sentinel.supervisor.aggregator.commands import Commands
from sentinel.supervisor.aggregator.fleet import Fleet
from sentinel.supervisor.aggregator.load import jobs
from sentinel.supervisor.aggregator.publish import status
from sentinel.supervisor.aggregator.publish.control import ControlServer
from sentinel.supervisor.aggregator.wards import Ward

STATUS_SECONDS = 2.0
STATUS_DELAY = 0.2
"""A change reaches the file this soon, together with the changes that follow it."""
FOLLOW_SECONDS = 0.5
FOLLOW_SECONDS_WITH_QUEUE = 0.1
PRUNE_SECONDS = 3600.0
MAX_MESSAGE = 8 << 20
EARLY_WORKERS = 4096

log = logging.getLogger(__name__)
_decoder: msgspec.msgpack.Decoder[FromWorker] = msgspec.msgpack.Decoder(FromWorker)


def aggregate(task: Aggregate, link: Link) -> None:
    """Runs until the supervisor hangs up or dies."""
    with Path(home.WRITER_LOCK).open("ab") as lock, explained(home.state_folder() / home.DATABASE):
        # The aggregator of a supervisor that has just died may still be leaving.
        fcntl.lockf(lock, fcntl.LOCK_EX)
        try:
            asyncio.run(Aggregator(task, link).run())
        finally:
            if link.closed:
                Path(home.STATUS_FILE).unlink(missing_ok=True)


class Aggregator:
    def __init__(self, task: Aggregate, link: Link) -> None:
        self.task = task
        self.link = link
        self.database = open_for_writing(Path(home.DATABASE))
        self.fleet = Fleet(self.database, task.settings, self._send, self._publish)
        self.commands = Commands(self.fleet, task, link, self._publish)
        self.by_worker: dict[bytes, Ward] = {}
        self.early: dict[bytes, None] = {}
        """Workers that connected before the roster named them."""
        self.enrolled = asyncio.Event()
        self.changed = asyncio.Event()
        self.has_jobs = asyncio.Event()
        self.workers = zmq.asyncio.Context().socket(zmq.ROUTER)
        self.events = zmq.Context().socket(zmq.PUB)
        for socket, name in ((self.workers, home.WORKERS_SOCKET), (self.events, home.EVENTS_SOCKET)):
            socket.linger, socket.maxmsgsize = 100, MAX_MESSAGE
            Path(name).unlink(missing_ok=True)
            try:
                socket.bind(f"ipc://{name}")
            except zmq.ZMQError as error:
                raise SentinelError(f"{home.state_folder() / name}: {error.strerror}") from None

    async def run(self) -> None:
        duties = (
            self._hear_supervisor(),
            self._hear_workers(),
            self._beat(),
            self._write_changes(),
            self._follow(),
            self._prune(),
        )
        # The first duty ends when the supervisor goes. Any other can end only by failing, and takes all with it.
        ended, _ = await asyncio.wait(map(asyncio.create_task, duties), return_when=asyncio.FIRST_COMPLETED)
        for duty in ended:
            duty.result()
        with suppress(zmq.Again):
            while True:
                self._hear_worker(await self.workers.recv_multipart(zmq.NOBLOCK))
        self.database.close()

    def _send(self, worker_pid: int, message: ToWorker) -> None:
        self.workers.send_multipart([b"%d" % worker_pid, msgspec.msgpack.encode(message)])

    def _publish(self, topic: str, fields: dict[str, object]) -> None:
        self.events.send_multipart([topic.encode(), msgspec.msgpack.encode({"ts": time.time()} | fields)])
        self.changed.set()

    def _settle(self) -> None:
        self.fleet.grant_permits()
        if self.fleet.slots.jobs:
            self.has_jobs.set()

    async def _hear_supervisor(self) -> None:
        readable = asyncio.Event()
        asyncio.get_running_loop().add_reader(self.link, readable.set)
        while True:
            for note in self.link.receive():
                if isinstance(note, Roster):
                    self._enrol(note)
            if self.link.closed:
                asyncio.get_running_loop().remove_reader(self.link)
                return
            await readable.wait()
            readable.clear()

    def _enrol(self, roster: Roster) -> None:
        self.fleet.enrol(roster)
        wards = self.fleet.wards.values()
        by_worker = {b"%d" % ward.member.worker_pid: ward for ward in wards if ward.member.worker_pid}
        if by_worker.keys() != self.by_worker.keys():
            self.changed.set()
        self.by_worker = by_worker
        for worker in self.early.keys() & by_worker.keys():
            del self.early[worker]
            self.fleet.welcome(by_worker[worker])
        self.enrolled.set()
        self._settle()

    async def _hear_workers(self) -> None:
        while True:
            self._hear_worker(await self.workers.recv_multipart())
            self._settle()
            # A waiting message is received without a pause, so a burst would starve the other duties.
            await asyncio.sleep(0)

    def _hear_worker(self, frames: list[bytes]) -> None:
        """Only the worker that the roster names is heard: one that was replaced may still have messages under way."""
        worker, body = frames[0], b"".join(frames[1:])
        if not (ward := self.by_worker.get(worker)):
            if not body and len(self.early) < EARLY_WORKERS:
                self.early[worker] = None
            return
        if not body:
            self.fleet.welcome(ward)
            return
        try:
            message = _decoder.decode(body)
        except (ValueError, RecursionError) as error:
            log.warning("ignored a garbled message on %s: %s", home.WORKERS_SOCKET, error)
            return
        match message:
            case Seen():
                self.fleet.note_seen(ward, message)
            case Update(request):
                self.fleet.note_request(ward, request)
            case Obeyed():
                self.commands.hear(message)
        self.changed.set()

    async def _beat(self) -> None:
        await self.enrolled.wait()
        await ControlServer(self._obey).start()
        while True:
            self.link.send(Beat())
            status.write(status.snapshot(self.fleet, self.task))
            await asyncio.sleep(STATUS_SECONDS)
            if not Path(home.DATABASE).exists() or not Path(home.CONTROL_SOCKET).exists():
                raise SentinelError(
                    "the history or the control socket was removed; a new aggregator will make them anew"
                )
            self.fleet.tick()
            self._settle()

    async def _write_changes(self) -> None:
        await self.enrolled.wait()
        while await self.changed.wait():
            await asyncio.sleep(STATUS_DELAY)
            self.changed.clear()
            status.write(status.snapshot(self.fleet, self.task))

    async def _follow(self) -> None:
        traces: dict[str, jobs.Trace | None] = {}

        def trace_all(running: dict[str, jobs.Job]) -> dict[str, jobs.Trace | None]:
            return {request_id: jobs.follow(job, traces.get(request_id)) for request_id, job in running.items()}

        while await self.has_jobs.wait():
            running = dict(self.fleet.slots.jobs)
            traces = await asyncio.to_thread(trace_all, running)
            for request_id, trace in traces.items():
                if not trace and self.fleet.slots.jobs.get(request_id) == running[request_id]:
                    self.fleet.permits.end_job(request_id)
            self.has_jobs.clear()
            self._settle()
            young = any(trace and not trace.seen for trace in traces.values())
            await asyncio.sleep(FOLLOW_SECONDS_WITH_QUEUE if self.fleet.permits.queued or young else FOLLOW_SECONDS)

    async def _prune(self) -> None:
        while True:
            more = self.fleet.ledger.prune(time.time() - seconds(self.fleet.settings.history.keep))
            await asyncio.sleep(0.1 if more else PRUNE_SECONDS)

    async def _obey(self, command: control.AnyCommand, peer: int) -> Reply:
        reply = await self.commands.obey(command, peer)
        self._settle()
        return reply
