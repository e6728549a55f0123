"""A request's life, as a pure function: `step(flow, event, terms) -> (flow, actions)`.

    new dialog --routine--> WANTED --permit--> GRANTED --key--> PRESSED --dialog gone--> CLOSED (approved)
         |                    ^ v                 v                 v not seen to go
         |                    HELD <--------------'               LEFT (unconfirmed)
         '--anything else--> LEFT (asked or blocked) --dialog gone--> CLOSED

No path leads back from PRESSED: a second key could land on the next, unread dialog.
"""

from math import inf

from msgspec import Struct
from msgspec.structs import replace

from sentinel.shared.agents.model import State
from sentinel.shared.policy.masking import mask
from sentinel.shared.policy.model import Verdict
from sentinel.shared.protocol.requests import Outcome, Request, Stage
from sentinel.shared.sight import Sight

STEADY = 0.3
"""A dialog is left to the person only after this long, since a half-drawn one can look unreadable."""
FRESH = 0.05
"""A capture older than this is taken again before the key."""
PERMIT_LIFE = 1.0
CONFIRM_WITHIN = 10.0
RETRY = 1.0
"""Nothing is printed when copy mode ends or a person stops typing, so a held request looks on a timer."""
RECORDED_LENGTH = 20_000


class Terms(Struct, frozen=True):
    settle: float
    """How long the agent ignores keys after a dialog appears."""
    dry_run: bool = False


class Flow(Struct, frozen=True, kw_only=True):
    request: Request | None = None
    sight: Sight | None = None
    seen_at: float = -inf
    dialog: str | None = None
    dialog_since: float = inf
    clear_since: float = inf
    """Since when this dialog has been able to take a key."""
    stage_since: float = -inf
    pressed_size: tuple[int, int] | None = None
    hindrance: str | None = None
    """Why the request is held."""
    due: float = inf
    """When to look again, even if the pane prints nothing."""


class Looked(Struct, frozen=True):
    now: float
    sight: Sight
    spare_id: str
    """For the request that this look may open."""


class Permitted(Struct, frozen=True):
    now: float
    request_id: str
    pane_was_quiet: bool
    """Whether the pipe shows that nothing was drawn since the last look."""


class Tried(Struct, frozen=True):
    now: float
    failure: str | None


class Report(Struct, frozen=True):
    request: Request


class Press(Struct, frozen=True):
    request_id: str
    sight: Sight


Event = Looked | Permitted | Tried
Action = Report | Press
Step = tuple[Flow, list[Action]]


def take_over(request: Request | None, now: float) -> Flow:
    """The state of a new worker. It has no permit, whatever its predecessor had."""
    if request and request.stage is Stage.GRANTED:
        return Flow(request=request)
    return Flow(request=request, stage_since=now)


def step(flow: Flow, event: Event, terms: Terms) -> Step:
    match event:
        case Looked():
            return _looked(flow, event, terms)
        case Permitted():
            return _permitted(flow, event)
        case Tried(now, None):
            assert flow.sight
            return _move(replace(flow, pressed_size=flow.sight.size, due=now + 0.1), Stage.PRESSED, now)
        case Tried(now, failure):
            return _hold(flow, failure, now)


def _permitted(flow: Flow, event: Permitted) -> Step:
    request = flow.request
    if not (request and flow.sight and request.id == event.request_id and request.stage is Stage.WANTED):
        return flow, []
    flow = replace(flow, request=replace(request, stage=Stage.GRANTED), stage_since=event.now)
    assert flow.sight
    if event.pane_was_quiet and event.now - flow.seen_at <= FRESH and flow.due == inf:
        return flow, [Press(request.id, flow.sight)]
    return replace(flow, due=event.now), []


def _looked(flow: Flow, event: Looked, terms: Terms) -> Step:
    flow = _observe(flow, event)
    flow, actions = _follow_up(flow, event, terms)
    request = flow.request
    if event.sight.assessment and (not request or (request.identity == flow.dialog and _undecided(request))):
        flow, more = _decide(flow, event, terms)
        actions += more
    return flow, actions


def _observe(flow: Flow, event: Looked) -> Flow:
    now, sight = event.now, event.sight
    dialog = sight.reading.dialog.identity if sight.reading.dialog else None
    same = dialog == flow.dialog
    return replace(
        flow,
        sight=sight,
        seen_at=now,
        dialog=dialog,
        dialog_since=flow.dialog_since if same else now,
        clear_since=inf if sight.obstacle else min(flow.clear_since if same else inf, now),
        due=inf if sight.size else now + RETRY,
    )


def _follow_up(flow: Flow, event: Looked, terms: Terms) -> Step:
    """What became of the open request."""
    now, sight, request = event.now, event.sight, flow.request
    if not request:
        return flow, []
    if _undecided(request) and sight.stamp == request.id:
        # The key did go in: a predecessor sent it, or tmux was too slow to say so.
        request = replace(request, stage=Stage.PRESSED)
        flow = replace(flow, request=request, stage_since=now, hindrance=None)
    pressed = request.stage is Stage.PRESSED
    # An unreadable or covered screen proves nothing, and after a resize the same dialog may be cut differently.
    resized = pressed and flow.dialog and flow.pressed_size not in (None, sight.size)
    hidden = sight.reading.state is State.UNKNOWN or (sight.reading.dialog and sight.reading.dialog.obscured)
    if flow.dialog != request.identity and not hidden and not resized:
        return _close(flow, Outcome.APPROVED if pressed else Outcome.ABANDONED)
    if pressed:
        waited = now - flow.stage_since
        if waited >= CONFIRM_WITHIN:
            reason = "the key was sent, but the dialog did not go; it is never sent twice"
            return _move(replace(flow, request=replace(request, reason=reason)), Stage.LEFT, now, Outcome.UNCONFIRMED)
        return replace(flow, due=now + min(max(waited, 0.1), RETRY)), []
    if request.outcome is None and flow.dialog != request.identity:
        return _hold(flow, sight.reading.note or "the screen cannot be read", now)
    if flow.dialog == request.identity and _outdated(request, sight, terms):
        return _close(flow, Outcome.ABANDONED)
    return flow, []


def _outdated(request: Request, sight: Sight, terms: Terms) -> bool:
    """Whether a dialog that was left to the person deserves a new request, as after a reload."""
    verdict = sight.assessment.judgement.verdict if sight.assessment else None
    match request.outcome:
        case Outcome.ASKED:
            return verdict in (Verdict.ALLOW, Verdict.DENY)
        case Outcome.BLOCKED:
            return verdict is Verdict.ALLOW
        case Outcome.WOULD_APPROVE:
            return verdict is Verdict.ALLOW and not terms.dry_run
    return False


def _decide(flow: Flow, event: Looked, terms: Terms) -> Step:
    """The next move for a dialog that is on screen, and has had neither a key nor an outcome."""
    now, sight = event.now, event.sight
    assert sight.assessment and sight.reading.dialog
    verdict, known = sight.assessment.judgement.verdict, flow.request
    judged = replace(flow, request=_request(flow, event))
    if verdict is not Verdict.ALLOW or terms.dry_run:
        steady_at = flow.dialog_since + max(STEADY, terms.settle)
        if now < steady_at and not known:
            return replace(flow, due=steady_at), []
        outcome = {Verdict.ALLOW: Outcome.WOULD_APPROVE, Verdict.DENY: Outcome.BLOCKED}.get(verdict, Outcome.ASKED)
        return _move(judged, Stage.LEFT, now, outcome)
    if sight.obstacle or not sight.reading.dialog.key:
        return _hold(judged if not known else flow, sight.obstacle or "the dialog takes no key for now", now, not known)
    if now < flow.clear_since + terms.settle:
        return replace(flow, due=flow.clear_since + terms.settle), []
    if known and known.stage is Stage.GRANTED and now - flow.stage_since <= PERMIT_LIFE and judged.request == known:
        return flow, [Press(known.id, sight)]
    if known and known.stage is Stage.WANTED and judged.request == known:
        return flow, []
    return _move(judged, Stage.WANTED, now)


def _request(flow: Flow, event: Looked) -> Request:
    assessment, dialog = event.sight.assessment, event.sight.reading.dialog
    assert assessment and dialog and flow.dialog
    judgement = assessment.judgement
    return Request(
        id=flow.request.id if flow.request else event.spare_id,
        identity=flow.dialog,
        stage=flow.request.stage if flow.request else Stage.HELD,
        tool=dialog.tool,
        command=mask(assessment.command or dialog.shown)[:RECORDED_LENGTH],
        verdict=judgement.verdict,
        category=judgement.category,
        rule=judgement.rule,
        reason=mask(assessment.reason)[:RECORDED_LENGTH],
        heavy=judgement.heavy,
    )


def _undecided(request: Request) -> bool:
    return request.stage in (Stage.HELD, Stage.WANTED, Stage.GRANTED)


def _hold(flow: Flow, why: str | None, now: float, new: bool = False) -> Step:
    """Gives the permit back, so that a request that cannot be answered occupies no job slot."""
    assert flow.request
    moved, actions = _move(flow, Stage.HELD, now)
    news = new or flow.request.stage is not Stage.HELD
    return replace(moved, hindrance=why, due=now + RETRY), actions if news else []


def _move(flow: Flow, stage: Stage, now: float, outcome: Outcome | None = None) -> Step:
    assert flow.request
    request = replace(flow.request, stage=stage, outcome=outcome)
    return replace(flow, request=request, stage_since=now, hindrance=None), [Report(request)]


def _close(flow: Flow, outcome: Outcome) -> Step:
    assert flow.request
    request = replace(flow.request, stage=Stage.CLOSED, outcome=flow.request.outcome or outcome)
    return replace(flow, request=None, pressed_size=None, hindrance=None), [Report(request)]
