"""`control.sock`: one JSON object per request, which needs no final newline, and one JSON line per reply."""

import asyncio
import codecs
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress

import msgspec

from sentinel.shared import home
from sentinel.shared.errors import SentinelError, describe
from sentinel.shared.host.processes import peer_pid
from sentinel.shared.protocol.control import AnyCommand, Reply

MAX_REQUEST = 1 << 16
MAX_CLIENTS = 128
FINISH_SECONDS = 2.0
"""For the rest of a request that has begun."""
IDLE_SECONDS = 300.0

Handler = Callable[[AnyCommand, int], Awaitable[Reply]]
"""Is given the command and the pid of its sender."""


class ControlServer:
    def __init__(self, handler: Handler) -> None:
        self._handler = handler
        self._clients: dict[asyncio.StreamWriter, None] = {}

    async def start(self) -> asyncio.Server:
        return await asyncio.start_unix_server(self._serve, home.CONTROL_SOCKET, backlog=1024)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._clients[writer] = None
        if len(self._clients) > MAX_CLIENTS:
            # The oldest goes, so that silent clients can neither use up descriptors nor lock a person out.
            oldest = next(iter(self._clients))
            del self._clients[oldest]
            oldest.transport.abort()
        try:
            # Python 3.11 logs a traceback for a handler that ends cancelled, as open ones do at shutdown.
            with suppress(OSError, asyncio.CancelledError):
                await self._converse(Requests(reader), writer)
        finally:
            self._clients.pop(writer, None)
            writer.close()

    async def _converse(self, requests: "Requests", writer: asyncio.StreamWriter) -> None:
        peer = peer_pid(writer.get_extra_info("socket"))
        try:
            while (request := await requests.next()) is not None:
                writer.write(_line(await self._answer(request, peer)))
                await asyncio.wait_for(writer.drain(), IDLE_SECONDS)
        except ValueError as error:
            # Where a garbled request ends is not known, so nothing after it can be trusted.
            writer.write(_line(Reply(False, f"bad request: {describe(error)}")))

    async def _answer(self, request: object, peer: int) -> Reply:
        try:
            return await self._handler(msgspec.convert(request, AnyCommand), peer)
        except msgspec.ValidationError as error:
            return Reply(False, f"bad request: {describe(error)}")
        except SentinelError as error:
            return Reply(False, describe(error))


class Requests:
    """Cuts a stream into JSON objects."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader = reader
        self._utf8 = codecs.getincrementaldecoder("utf-8")()
        self._text = ""

    async def next(self) -> object | None:
        """None when the client has gone or stays silent."""
        while (request := self._take()) is None:
            if len(self._text) > MAX_REQUEST:
                raise ValueError(f"it is longer than {MAX_REQUEST} characters")
            data = b""
            with suppress(TimeoutError):
                patience = FINISH_SECONDS if self._text else IDLE_SECONDS
                data = await asyncio.wait_for(self._reader.read(MAX_REQUEST), patience)
            if not data:
                if self._text:
                    raise ValueError("the JSON object is not complete")
                return None
            self._text += self._utf8.decode(data)
        return request

    def _take(self) -> object | None:
        text = self._text = self._text.lstrip()
        if text[:1] not in ("", "{"):
            raise ValueError("it is not a JSON object")
        try:
            request, end = json.JSONDecoder().raw_decode(text)
        except json.JSONDecodeError as error:
            # More may be coming, unless the mistake lies before the end of a line or of an object.
            if "\n" in text[error.pos :] or ("}" in text[error.pos :] and not error.msg.startswith("Unterminated")):
                raise
            return None
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        self._text = text[end:]
        found: object = request
        return found


def _line(reply: Reply) -> bytes:
    return msgspec.json.encode(reply) + b"\n"
