"""One agent's hooks file on disk."""

import hashlib
import os
import sys
from pathlib import Path

import msgspec

from sentinel.client.files import replace_file
from sentinel.client.hook import relay
from sentinel.client.install import document
from sentinel.shared import home
from sentinel.shared.agents.adapters import ADAPTERS
from sentinel.shared.agents.cache import UNREADABLE
from sentinel.shared.agents.description import Description
from sentinel.shared.agents.model import Context
from sentinel.shared.errors import SentinelError, describe


class Receipt(msgspec.Struct):
    """What lets `uninstall` restore a file byte for byte."""

    before: bytes | None
    written_hash: str


class HooksFile:
    def __init__(self, description: Description) -> None:
        self.description = description
        self._setup = ADAPTERS[description.name].setup
        self._context = Context(cwd=os.getcwd(), environ=os.environ)
        self.path = Path(self._setup.hooks_file(self._context))
        # The file behind a link, so that the link stays.
        self._target = Path(os.path.realpath(self.path))
        self._receipt = home.state_folder() / f"installed-{_hash(os.fsencode(self._target))[:16]}.json"
        self._command = document.command(description, sys.executable, relay.__file__)

    def is_installed(self) -> bool:
        return bool(document.our_entries(self._read()[1]))

    def is_current(self) -> bool:
        """Whether it has both hooks, and they lead to this copy of Sentinel."""
        parsed = self._read()[1]
        return document.with_hooks(parsed, self._command) == parsed

    def obstacle(self) -> str | None:
        """What keeps the installed hooks from running, and its cure."""
        try:
            return self._setup.obstacle(self._context, document.our_entries(self._read()[1]))
        except UNREADABLE as error:
            return f"its other settings cannot be read ({describe(error)}); mend them"

    def install(self) -> bool:
        """Returns whether anything changed."""
        data, parsed = self._read()
        if (wanted := document.with_hooks(parsed, self._command)) == parsed:
            return False
        written = document.encode(wanted)
        receipt = Receipt(self._without_hooks(data, parsed), _hash(written))
        home.make_state_folder()
        self._write(written)
        replace_file(self._receipt, msgspec.json.encode(receipt))
        return True

    def uninstall(self) -> bool:
        """Returns whether anything changed."""
        data, parsed = self._read()
        if not document.our_entries(parsed):
            return False
        self._write(self._without_hooks(data, parsed))
        self._receipt.unlink(missing_ok=True)
        return True

    def _without_hooks(self, data: bytes | None, parsed: document.Document) -> bytes | None:
        if data is None or not document.our_entries(parsed):
            return data
        try:
            receipt = msgspec.json.decode(self._receipt.read_bytes(), type=Receipt)
        except (FileNotFoundError, msgspec.DecodeError):
            receipt = Receipt(None, "")
        return (
            receipt.before if receipt.written_hash == _hash(data) else document.encode(document.without_hooks(parsed))
        )

    def _read(self) -> tuple[bytes | None, document.Document]:
        try:
            data = self._target.read_bytes()
            return data, document.parse(data)
        except FileNotFoundError:
            return None, {}
        except (ValueError, RecursionError) as error:
            raise SentinelError(f"{self.path} cannot be read, so it was left alone: {describe(error)}") from None

    def _write(self, data: bytes | None) -> None:
        if data is None:
            self._target.unlink()
        else:
            self._target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(self._target, data)


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
