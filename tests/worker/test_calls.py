"""A hook's call under seeded disorder: it is allowed only with a permit or the person's word, and decided once."""

import random

import pytest

from sentinel.shared.agents.hook_model import HookCall, Moment, Ruling
from sentinel.shared.agents.model import Assessment, Dialog, Reading, State
from sentinel.shared.policy.model import Category, Judgement, Tool, Verdict
from sentinel.shared.protocol.requests import Answer, Outcome, Route, Stage
from sentinel.worker.approve import calls
from sentinel.worker.approve.calls import Pending, Phase, Reply, Terms
from sentinel.worker.approve.records import Report, describe

DIALOG = Reading(state=State.APPROVAL, dialog=Dialog(tool=Tool.SHELL, shown="x", identity="x"))


def call(moment, verdict, now, **means):
    judgement = Judgement(verdict=verdict, category=Category.READ, rule="test")
    assessment = Assessment(judgement=judgement, command="x", reason="because")
    request = describe("id", "key", Route.HOOK, Tool.SHELL, "x", assessment)
    hook_call = HookCall(moment=moment, key="key", tool=Tool.SHELL, shown="x", calls=(), cwd="/")
    pending = Pending(request=request, call=hook_call, phase=Phase.RELEASED, since=now, due=now)
    return pending, Ruling(assessment=assessment, **means)


def test_an_allow_that_the_agent_overrules_is_no_approval():
    terms = Terms(has_screen=True, inbox_wait=60)
    pending, _ = calls.called(*call(Moment.BEFORE, Verdict.ALLOW, 0, can_allow=True), None, False, terms)
    pending, (reply, report) = calls.permitted(pending, 0)
    assert (reply.verdict, report.request.outcome) == (Verdict.ALLOW, None)
    _, (report,) = calls.called(*call(Moment.ASKING, Verdict.ALLOW, 0.1, beside_dialog=True), pending, False, terms)
    assert (report.request.outcome, report.request.rule) == (Outcome.ASKED, "agent.own_rule")


def test_a_heavy_call_that_never_gets_its_turn_is_refused_with_the_reason():
    terms = Terms(has_screen=True, inbox_wait=60)
    pending, _ = calls.called(*call(Moment.BEFORE, Verdict.ALLOW, 0, can_allow=True), None, False, terms)
    pending, _ = calls.withheld(pending, True, "CPU is at 99%")
    assert pending.due == calls.QUEUE_WAIT
    _, (reply, _) = calls.expired(pending, pending.due)
    assert reply.verdict is Verdict.DENY
    assert "CPU is at 99%" in reply.reason


@pytest.mark.parametrize("seed", range(400))
def test_any_order_of_events(seed):
    dice = random.Random(seed)

    def coin():
        return dice.random() < 0.5

    verdict = dice.choice(list(Verdict))
    terms = Terms(dry_run=dice.random() < 0.1, has_screen=coin(), refuse_after=dice.choice([None, 5]), inbox_wait=60)

    def start(moment, earlier):
        means = {name: coin() for name in ("can_allow", "can_ask", "dialog_follows", "beside_dialog")}
        return calls.called(*call(moment, verdict, now, **means), earlier, False, terms)

    now, entitled, reports = 0.0, False, []
    pending, actions = start(dice.choice(list(Moment)), None)
    for turn in range(30):
        for action in actions:
            if isinstance(action, Report):
                reports.append(action.request)
            elif isinstance(action, Reply):
                assert action.verdict is not Verdict.ALLOW or entitled
                assert action.verdict is Verdict.ABSTAIN or not terms.dry_run
        if not pending:
            break
        move, actions = dice.randrange(7) if turn < 12 else dice.choice([0, 1]), []
        running = pending.phase in (Phase.PERMIT, Phase.WAITING, Phase.GONE)
        if move == 0 and running:
            pending, actions = calls.hung_up(pending, now)
        elif move == 1 and pending.due < float("inf"):
            pending, actions = calls.expired(pending, now := pending.due)
        elif move == 2:
            entitled |= pending.phase is Phase.PERMIT and verdict is Verdict.ALLOW
            pending, actions = calls.permitted(pending, now)
        elif move == 3:
            pending, actions = calls.withheld(pending, coin(), "no")
        elif move == 4 and (step := calls.instructed(pending, answer := dice.choice(list(Answer)), now)):
            entitled |= answer is Answer.YES
            pending, actions = step
        elif move == 5:
            pending = calls.looked(pending, dice.choice([DIALOG, Reading(state=State.WORKING)]), now)
        elif move == 6 and pending.phase in (Phase.RELEASED, Phase.EXPECTED, Phase.PASSED):
            pending, actions = start(Moment.ASKING, pending)
    assert not pending
    assert len({request.outcome for request in reports} - {None}) <= 1
    assert [request.stage is Stage.CLOSED for request in reports] == [False] * (len(reports) - 1) + [True] * bool(
        reports
    )
