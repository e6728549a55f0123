"""The requests and replies of `control.sock`."""

from msgspec import Struct

from sentinel.shared.protocol.status import Status, Waiting
from sentinel.shared.settings.model import Settings


# A mistyped `session` must not turn a request about one agent into one about all.
class Command(Struct, frozen=True, tag_field="command", tag=str.lower, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Addressed(Command, frozen=True):
    """About one session, one pane, or with neither, all."""

    session: str | None = None
    pane_id: str | None = None


class Pause(Addressed, frozen=True):
    pass


class Resume(Addressed, frozen=True):
    pass


class GetStatus(Command, frozen=True, tag="status"):
    pass


class GetSettings(Command, frozen=True, tag="settings"):
    pass


class GetInbox(Command, frozen=True, tag="inbox"):
    pass


class Answering(Command, frozen=True):
    id: str


class Approve(Answering, frozen=True):
    pass


class Refuse(Answering, frozen=True):
    pass


class Off(Command, frozen=True):
    pass


class On(Command, frozen=True):
    pass


class Authorize(Command, frozen=True):
    """Does nothing, but is refused to an agent like any change."""


class Reload(Command, frozen=True):
    pass


class Stop(Command, frozen=True):
    pass


AnyCommand = (
    Pause | Resume | GetStatus | GetSettings | GetInbox | Approve | Refuse | Off | On | Authorize | Reload | Stop
)


class Reply(Struct, frozen=True, omit_defaults=True):
    ok: bool
    error: str | None = None
    status: Status | None = None
    settings: Settings | None = None
    inbox: tuple[Waiting, ...] | None = None
