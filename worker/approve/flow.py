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
from sentinel.shared.policy.model import Verdict
from sentinel.shared.protocol.messages import Obeyed
from sentinel.shared.protocol.requests import Answer, Outcome, Request, Route, Stage
from sentinel.shared.sight import Sight
from sentinel.worker.approve.records import UNANSWERED, Report, describe

STEADY = 0.3
"""A dialog is left to the person only after this long, since a half-drawn one can look unreadable."""
FRESH = 0.05
"""A capture older than this is taken again before the key."""
PERMIT_LIFE = 1.0
CONFIRM_WITHIN = 10.0
RETRY = 1.0
"""Nothing is printed when copy mode ends or a person stops typing, so a held request looks on a timer."""
ANSWER_SHOWS = 0.5
"""This long after a dialog has gone, the screen says whether the person refused it."""
WISH_LIFE = 2.5


class Terms(Struct, frozen=True):
    settle: float
    """How long the agent ignores keys after a dialog appears."""
    dry_run: bool = False


class Instructed(Struct, frozen=True):
    now: float
    request_id: str
    answer: Answer


class Flow(Struct, frozen=True, kw_only=True):
    request: Request | None = None
    sight: Sight | None = None
    seen_at: float = -inf
    dialog: str | None = None
    dialog_since: float = inf
    answer_shows: bool = False
    """Of the open request's dialog."""
    clear_since: float = inf
    """Since when this dialog has been able to take a key."""
    stage_since: float = -inf
    wish: Instructed | None = None
    """An answer of the person's that has yet to be pressed."""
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


class Press(Struct, frozen=True):
    request_id: str
    sight: Sight
    answer: Answer = Answer.YES


Event = Looked | Permitted | Instructed | Tried
Action = Report | Press | Obeyed
Step = tuple[Flow, list[Action]]


def take_over(request: Request | None, now: float) -> Flow:
    """The state of a new worker. It has no permit, whatever its predecessor had."""
    return Flow(request=request, stage_since=-inf if request and request.stage is Stage.GRANTED else now)


def step(flow: Flow, event: Event, terms: Terms) -> Step:
    match event:
        case Looked():
            return _looked(flow, event, terms)
        case Permitted():
            return _permitted(flow, event)
        case Instructed():
            return _instructed(flow, event)
        case Tried():
            return _tried(flow, event)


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
    if flow.wish:
        flow, more = _grant_wish(flow, event, terms)
        if flow.wish:
            return flow, actions + more
        actions += more
    request, dialog = flow.request, event.sight.reading.dialog
    if dialog and (not request or request.identity == dialog.identity):
        flow = replace(flow, answer_shows=dialog.answer_shows)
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
        dialog_since=min(flow.dialog_since if same else inf, now),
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
    # An unreadable or covered screen proves nothing.
    hidden = sight.reading.state is State.UNKNOWN or (sight.reading.dialog and sight.reading.dialog.obscured)
    if flow.dialog != request.identity and not hidden:
        if request.stage is Stage.LEFT and request.outcome is not Outcome.UNCONFIRMED and not request.answer:
            if not flow.dialog and now < flow.dialog_since + ANSWER_SHOWS:
                return replace(flow, due=flow.dialog_since + ANSWER_SHOWS), []
            answer = Answer.NO if sight.reading.refused else Answer.YES if flow.answer_shows else None
            flow = replace(flow, request=replace(request, answer=answer))
        return _close(flow, Outcome.APPROVED if pressed else Outcome.ABANDONED)
    if pressed:
        waited = now - flow.stage_since
        if waited >= CONFIRM_WITHIN:
            reason = "the key was sent, but the dialog did not go; it is never sent twice"
            flow = replace(flow, request=replace(request, reason=reason))
            return _move(flow, Stage.LEFT, now, request.outcome or Outcome.UNCONFIRMED)
        return replace(flow, due=now + min(max(waited, 0.1), RETRY)), []
    if request.outcome is None and flow.dialog != request.identity:
        return _hold(flow, sight.reading.note or "the screen cannot be read", now)
    if (
        flow.dialog == request.identity
        and sight.stamp != request.id
        and not flow.wish
        and _outdated(request, sight, terms)
    ):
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
        return _move(judged, Stage.LEFT, now, UNANSWERED[verdict])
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
    assessment, dialog, known = event.sight.assessment, event.sight.reading.dialog, flow.request
    assert assessment and dialog
    request_id = known.id if known else event.spare_id
    request = describe(request_id, dialog.identity, Route.SCREEN, dialog.tool, dialog.shown, assessment)
    return replace(request, stage=known.stage) if known else request


def _instructed(flow: Flow, event: Instructed) -> Step:
    request = flow.request
    if not request or request.id != event.request_id or request.stage is Stage.PRESSED or flow.wish:
        return flow, [Obeyed(event.request_id, "it is not waiting for an answer")]
    flow = replace(flow, wish=event, due=event.now)
    return (flow, []) if request.outcome else _move(flow, Stage.LEFT, event.now, Outcome.ASKED)


def _grant_wish(flow: Flow, event: Looked, terms: Terms) -> Step:
    """Presses the person's answer into the very dialog that they saw, or says why not."""
    wish, request, sight, dialog = flow.wish, flow.request, event.sight, event.sight.reading.dialog
    assert wish
    if not (request and request.id == wish.request_id and dialog and dialog.identity == request.identity):
        error = "its dialog is not on the screen any more"
    elif sight.stamp == request.id:
        error = "a key has been sent to this dialog already; answer it in the pane"
    elif terms.dry_run:
        error = "this is a dry run, which sends no key"
    elif dialog.key and event.now >= flow.clear_since + terms.settle:
        return flow, [Press(request.id, sight, wish.answer)]
    elif event.now < wish.now + WISH_LIFE:
        return replace(flow, due=event.now + 0.1), []
    else:
        error = sight.obstacle or "the dialog has no key that answers it just once"
    return replace(flow, wish=None), [Obeyed(wish.request_id, error)]


def _tried(flow: Flow, event: Tried) -> Step:
    request, wish = flow.request, flow.wish
    assert request
    told: list[Action] = [Obeyed(request.id, event.failure)] if wish else []
    if event.failure:
        return (replace(flow, wish=None), told) if wish else _hold(flow, event.failure, event.now)
    request = replace(request, answer=wish.answer if wish else None)
    flow = replace(flow, request=request, wish=None, due=event.now + 0.1)
    flow, actions = _move(flow, Stage.PRESSED, event.now, request.outcome)
    return flow, actions + told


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
    return replace(flow, request=None, hindrance=None), [Report(request)]
