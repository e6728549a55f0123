"""The life of a call that a hook reports, as pure functions. An agent can have several at once.

    routine --> PERMIT --permit--> RELEASED --no dialog follows--> approved
    no opinion ------------------> RELEASED --no dialog follows--> abstained
    risky ----> EXPECTED (a dialog was forced) --the agent asks--> WAITING --> the person's answer, or a refusal
    dangerous -> refused at once

A dialog that the hook can neither answer nor stay with is dropped here, and the screen route takes it up.
"""

from enum import Enum, auto
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from sentinel.shared.agents.hook_model import HookCall, Moment, Ruling
from sentinel.shared.agents.model import Dialog, Hold, Reading, State
from sentinel.shared.agents.wrapping import ink
from sentinel.shared.policy.model import Tool, Verdict
from sentinel.shared.protocol.requests import Answer, Outcome, Request, Stage
from sentinel.worker.approve.flow import ANSWER_SHOWS
from sentinel.worker.approve.records import UNANSWERED, Report

PERMIT_WAIT = 2.0
QUEUE_WAIT = 20 * 60.0
VETO_WAIT = 1.0
"""The person's own rules in the agent outrank an allow. If they open no dialog this soon, the call has run."""
DIALOG_WAIT = 5.0
LONGEST_DRAWN = 2000
"""An agent may draw a notice in place of a longer command."""


class Phase(Enum):
    PERMIT = auto()
    RELEASED = auto()
    EXPECTED = auto()
    WAITING = auto()
    GONE = auto()
    """Its dialog has left the screen, which will shortly show the answer."""
    PASSED = auto()
    """The person said yes before the agent asked, so that question gets the same answer."""
    OVER = auto()
    """Answered, and kept only until its dialog has been wiped."""


class Terms(Struct, frozen=True, kw_only=True):
    dry_run: bool = False
    has_screen: bool
    """Whether a screen route will see this call's dialog."""
    refuse_after: float | None = None
    inbox_wait: float


class Pending(Struct, frozen=True, kw_only=True):
    request: Request
    call: HookCall
    phase: Phase
    since: float
    due: float
    fate: Outcome | None = None
    """Its outcome once released."""
    beside_dialog: bool = False
    refuses: bool = True
    """Whether it is refused when its wait runs out."""
    on_screen: bool = False
    answer_shows: bool = False
    answer: Answer | None = None
    """As the screen shows it."""


class Reply(Struct, frozen=True):
    """Ends the hook that is running for this call, if there is one."""

    verdict: Verdict
    reason: str = ""


SILENCE = Reply(Verdict.ABSTAIN)
Step = tuple[Pending | None, list[Reply | Report]]


def called(new: Pending, ruling: Ruling, earlier: Pending | None, passed: bool, terms: Terms) -> Step:
    """`earlier` is the same call at its first moment. `passed` is whether the person has let it through once."""
    verdict = new.request.verdict
    if earlier:
        if earlier.phase is Phase.PASSED:
            return None, [Reply(Verdict.ALLOW, "approved by the person")]
        new = replace(new, request=replace(new.request, id=earlier.request.id))
    if terms.dry_run:
        if new.call.moment is Moment.ASKING and terms.has_screen:
            return None, [SILENCE]
        return _release(new, Outcome.ABSTAINED if verdict is Verdict.ABSTAIN else UNANSWERED[verdict]), [SILENCE]
    if passed:
        request = replace(new.request, reason="you let this refused call through once")
        return _let_through(replace(new, request=request), Outcome.APPROVED, new.since)
    if verdict is Verdict.DENY:
        return None, _refuse(new, new.request.reason, Outcome.BLOCKED)
    if verdict is Verdict.ALLOW and ruling.can_allow:
        return _report(replace(new, phase=Phase.PERMIT, due=new.since + PERMIT_WAIT), Stage.WANTED)
    return _before(new, ruling, terms) if new.call.moment is Moment.BEFORE else _asking(new, ruling, earlier, terms)


def _before(new: Pending, ruling: Ruling, terms: Terms) -> Step:
    if new.request.verdict is not Verdict.ASK or (ruling.dialog_follows and not ruling.can_ask):
        return _release(new, Outcome.ABSTAINED), [SILENCE]
    if ruling.can_ask and not ruling.beside_dialog:
        # It is put on record by whichever route ends up with its question.
        unrecorded = replace(_release(new, Outcome.ASKED), due=new.since + DIALOG_WAIT)
        return unrecorded, [Reply(Verdict.ASK, new.request.reason)]
    if ruling.can_ask:
        expected = replace(new, phase=Phase.EXPECTED, due=new.since + DIALOG_WAIT)
        pending, actions = _report(expected, Stage.LEFT, Outcome.ASKED)
        return pending, [Reply(Verdict.ASK, new.request.reason), *actions]
    wait = terms.inbox_wait if terms.refuse_after is None else terms.refuse_after
    return _report(replace(new, phase=Phase.WAITING, due=new.since + wait), Stage.LEFT, Outcome.ASKED)


def _asking(new: Pending, ruling: Ruling, earlier: Pending | None, terms: Terms) -> Step:
    routine = new.request.verdict is Verdict.ALLOW
    dropped: list[Reply | Report] = [SILENCE]
    if earlier and earlier.request.stage is not Stage.HELD:
        dropped.append(_closed(earlier, earlier.request.outcome))
    if routine and not (earlier and ruling.beside_dialog):
        # Held back only by a pause or the like: the screen route answers it when that ends.
        return None, dropped
    if routine:
        reason = "needs you: the agent asks by its own rules or mode, or for another hook"
        rule = (ruling.hold or Hold.OWN_RULE).value
        new = replace(new, request=replace(new.request, verdict=Verdict.ASK, rule=rule, reason=reason))
    if not ruling.beside_dialog and terms.refuse_after is None:
        return None, dropped if terms.has_screen else [SILENCE, _closed(new, Outcome.ASKED)]
    # Without a screen, nothing tells that the person said yes in the dialog, so the wait must end by itself.
    patience = inf if terms.has_screen else terms.inbox_wait
    refuses = terms.refuse_after is not None
    due = new.since + (patience if terms.refuse_after is None else terms.refuse_after)
    waiting = replace(new, phase=Phase.WAITING, due=due, beside_dialog=ruling.beside_dialog, refuses=refuses)
    return _report(waiting, Stage.LEFT, Outcome.ASKED)


def permitted(pending: Pending, now: float) -> Step:
    if pending.phase is not Phase.PERMIT:
        return pending, []
    allow = Reply(Verdict.ALLOW, pending.request.reason)
    if pending.call.moment is Moment.ASKING:
        return None, [allow, _closed(pending, Outcome.APPROVED)]
    released, actions = _report(_release(replace(pending, since=now), Outcome.APPROVED), Stage.PRESSED)
    return released, [allow, *actions]


def withheld(pending: Pending, queued: bool, reason: str) -> Step:
    if pending.phase is not Phase.PERMIT:
        return pending, []
    if queued:
        request = replace(pending.request, reason=reason)
        return replace(pending, request=request, due=pending.since + QUEUE_WAIT, fate=Outcome.ABANDONED), []
    return None, [SILENCE, _closed(pending, None)]


def instructed(pending: Pending, answer: Answer, now: float) -> Step | None:
    """The person's answer from the inbox. None if the call is not waiting for one."""
    if pending.phase not in (Phase.WAITING, Phase.PERMIT):
        return None
    if answer is Answer.YES:
        return _let_through(pending, Outcome.ASKED, now)
    return _over(pending, now), _refuse(pending, "the person refused this call", Outcome.ASKED, Answer.NO)


def hung_up(pending: Pending, now: float) -> Step:
    """The agent ended the hook. Beside a dialog, that is what a no does."""
    answer = Answer.NO if pending.beside_dialog else None
    return _over(pending, now), [_closed(pending, pending.request.outcome or Outcome.ABANDONED, answer)]


def expired(pending: Pending, now: float) -> Step:
    match pending.phase:
        case Phase.PERMIT if pending.fate:
            reason = f"it waited 20 minutes for its turn as a heavy job ({pending.request.reason}); try again later"
            return None, _refuse(pending, reason, pending.fate)
        case Phase.PERMIT:
            return None, [SILENCE, _closed(pending, None)]
        case Phase.RELEASED:
            return None, [_closed(pending, pending.fate)]
        case Phase.WAITING if pending.refuses:
            reason = f"nobody answered in time, so it was refused; go on without it ({pending.request.reason})"
            return _over(pending, now), _refuse(pending, reason, Outcome.ASKED)
        case Phase.GONE:
            return None, [
                SILENCE,
                _closed(pending, Outcome.ASKED, pending.answer),
            ]
        case Phase.WAITING | Phase.EXPECTED:
            return None, [SILENCE, _closed(pending, Outcome.ASKED)]
    return None, []


def looked(pending: Pending, reading: Reading, now: float) -> Pending:
    """A yes in the dialog leaves the hook running, so only the screen tells that the question is over."""
    if not pending.beside_dialog or pending.phase not in (Phase.WAITING, Phase.GONE) or reading.state is State.UNKNOWN:
        return pending
    if reading.dialog and reading.dialog.obscured:
        return pending
    if reading.dialog and claims(pending, reading.dialog):
        return replace(pending, on_screen=True, answer_shows=reading.dialog.answer_shows)
    # Only a dialog that was seen can have been answered, and only a refusal that would show can be ruled out.
    answer = (
        (Answer.NO if reading.refused else Answer.YES if pending.answer_shows else None) if pending.on_screen else None
    )
    pending = replace(pending, answer=answer)
    never_drawn = not reading.dialog and now > pending.since + DIALOG_WAIT
    if pending.phase is Phase.WAITING and (pending.on_screen or never_drawn):
        return replace(pending, phase=Phase.GONE, due=now + ANSWER_SHOWS)
    return pending


def claims(pending: Pending, dialog: Dialog) -> bool:
    """Whether this may be the call's dialog. The screen route then leaves it alone, so it is counted once."""
    if not (pending.phase is Phase.EXPECTED or (pending.beside_dialog and pending.phase is not Phase.GONE)):
        return False
    if dialog.obscured:
        return True
    drawn, whole = ink(dialog.shown), ink(pending.call.shown)
    if Tool.SHELL in (dialog.tool, pending.call.tool):
        withheld = dialog.tool is pending.call.tool and dialog.hold is not None and len(whole) > LONGEST_DRAWN
        return withheld or (whole.endswith(drawn[1:]) if drawn.startswith("…") else whole == drawn)
    # A path is drawn from the agent's folder, and a tool by its title.
    named = {dialog.tool, pending.call.tool} & {Tool.READ, Tool.EDIT, Tool.WEB}
    return not named or drawn.lstrip("…").rstrip("/").rpartition("/")[2] in whole


def _release(pending: Pending, fate: Outcome) -> Pending:
    return replace(pending, phase=Phase.RELEASED, due=pending.since + VETO_WAIT, fate=fate)


def _let_through(pending: Pending, outcome: Outcome, now: float) -> Step:
    actions: list[Reply | Report] = [
        Reply(Verdict.ALLOW, "approved by the person"),
        _closed(pending, outcome, Answer.YES),
    ]
    if pending.call.moment is Moment.BEFORE:
        return replace(pending, phase=Phase.PASSED, due=now + DIALOG_WAIT), actions
    return _over(pending, now), actions


def _refuse(pending: Pending, reason: str, outcome: Outcome, answer: Answer | None = None) -> list[Reply | Report]:
    refused = replace(pending, request=replace(pending.request, refused=True))
    return [Reply(Verdict.DENY, reason), _closed(refused, outcome, answer)]


def _over(pending: Pending, now: float) -> Pending | None:
    return replace(pending, phase=Phase.OVER, due=now + VETO_WAIT) if pending.beside_dialog else None


def _report(pending: Pending, stage: Stage, outcome: Outcome | None = None) -> Step:
    request = replace(pending.request, stage=stage, outcome=outcome)
    return replace(pending, request=request), [Report(request)]


def _closed(pending: Pending, outcome: Outcome | None, answer: Answer | None = None) -> Report:
    """With no outcome, the request is struck from the record."""
    return Report(replace(pending.request, stage=Stage.CLOSED, outcome=outcome, answer=answer))
