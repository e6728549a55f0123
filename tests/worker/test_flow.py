"""The life of a request, step by step and under seeded disorder."""

import itertools
import random
from collections import Counter

import pytest
from msgspec.structs import replace

from sentinel.shared.agents.model import Assessment, Dialog, Reading, State
from sentinel.shared.policy.model import Category, Judgement, Tool, Verdict
from sentinel.shared.protocol.requests import Outcome, Stage
from sentinel.shared.sight import Sight
from sentinel.worker.approve import flow
from sentinel.worker.approve.flow import Looked, Permitted, Press, Terms, Tried
from sentinel.worker.approve.records import Report

SIZE = (80, 24)
WORKING = Sight(reading=Reading(state=State.WORKING), size=SIZE)
UNREADABLE = Sight(reading=Reading(state=State.UNKNOWN), size=SIZE)


def dialog(command, verdict=Verdict.ALLOW, **changes):
    drawn = Dialog(tool=Tool.SHELL, shown=command, identity=command, key="y")
    judgement = Judgement(verdict=verdict, category=Category.READ, rule="test")
    assessment = Assessment(judgement=judgement, command=command, reason="because")
    return replace(
        Sight(reading=Reading(state=State.APPROVAL, dialog=drawn), assessment=assessment, size=SIZE), **changes
    )


COVERED = dialog("covered", Verdict.ASK)
COVERED = replace(COVERED, reading=replace(COVERED.reading, dialog=replace(COVERED.reading.dialog, obscured=True)))


class Run:
    """Each method takes one step, and returns its actions as short words."""

    ids = itertools.count()

    def __init__(self, settle=0.0, dry_run=False, request=None):
        self.now, self.terms = 100.0, Terms(settle, dry_run)
        self.flow = flow.take_over(request, self.now)

    def step(self, event):
        self.flow, self.actions = flow.step(self.flow, event, self.terms)
        return ["key" if isinstance(a, Press) else a.request.outcome or a.request.stage for a in self.actions]

    def look(self, sight, after=0.0):
        self.now += after
        return self.step(Looked(self.now, sight, f"id{next(self.ids)}"))

    def permit(self, after=0.0, quiet=True):
        self.now += after
        return self.step(Permitted(self.now, self.flow.request.id, quiet))

    def tried(self, failure=None):
        return self.step(Tried(self.now, failure))

    def pressed(self, sight):
        assert self.look(sight) + self.permit() + self.tried() == ["wanted", "key", "pressed"]
        return self


def test_only_a_dialog_that_went_counts_as_approved():
    run = Run().pressed(dialog("ls"))
    assert run.look(dialog("ls"), after=1) == []
    assert run.look(UNREADABLE) + run.look(COVERED) + run.look(COVERED, after=1) == []
    assert run.look(WORKING) == ["approved"]


def test_the_next_dialog_confirms_the_last():
    assert Run().pressed(dialog("ls")).look(dialog("pwd")) == ["approved", "wanted"]


def test_a_dialog_that_stays_is_left_to_the_person():
    run = Run().pressed(dialog("ls"))
    assert run.look(dialog("ls"), after=flow.CONFIRM_WITHIN) == ["unconfirmed"]
    assert run.look(dialog("ls"), after=60) + run.permit() == []


@pytest.mark.parametrize("how", [{"after": 0.2}, {"quiet": False}])
def test_an_old_or_disturbed_capture_is_taken_again(how):
    run = Run()
    run.look(dialog("ls"))
    assert run.permit(**how) == []
    assert run.flow.due == run.now
    assert run.look(dialog("rm x", Verdict.ASK)) == ["abandoned"]


def test_the_same_drawing_is_judged_again_before_the_key():
    run = Run()
    run.look(dialog("ls"))
    run.permit(quiet=False)
    assert run.look(dialog("ls", Verdict.ASK)) == ["asked"]


def test_an_old_permit_is_asked_for_again():
    run = Run()
    run.look(dialog("ls"))
    run.permit(quiet=False)
    assert run.look(dialog("ls"), after=2) == ["wanted"]


def test_settling_starts_again_after_an_obstacle():
    run = Run(settle=0.3)
    assert run.look(dialog("ls")) == []
    assert run.look(dialog("ls", obstacle="a draft"), after=0.5) == ["held"]
    assert run.look(dialog("ls"), after=5) == []
    assert run.look(dialog("ls"), after=0.31) == ["wanted"]


def test_a_half_drawn_dialog_leaves_no_record():
    run = Run()
    assert run.look(dialog("l", Verdict.ASK)) == []
    assert run.look(dialog("ls"), after=0.01) == ["wanted"]


def test_a_refused_key_gives_the_permit_back():
    run = Run()
    assert run.look(dialog("ls")) + run.permit() + run.tried("tmux said no") == ["wanted", "key", "held"]
    assert run.flow.hindrance == "tmux said no"


@pytest.mark.parametrize("stage", [Stage.HELD, Stage.WANTED, Stage.GRANTED, Stage.PRESSED])
def test_a_successor_learns_of_the_key_from_the_stamp(stage):
    request = replace(Run().pressed(dialog("ls")).flow.request, stage=stage)
    successor = Run(request=request)
    assert successor.look(dialog("ls", stamp=request.id)) + successor.permit() == []
    assert successor.look(replace(WORKING, stamp=request.id)) == ["approved"]


def test_a_successor_needs_a_permit_of_its_own():
    request = replace(Run().pressed(dialog("ls")).flow.request, stage=Stage.GRANTED)
    assert Run(request=request).look(dialog("ls")) == ["wanted"]


def test_a_dry_run_asks_for_no_permit():
    run = Run(dry_run=True)
    assert run.look(dialog("ls")) + run.look(dialog("ls"), after=1) + run.look(dialog("ls")) == ["would_approve"]


@pytest.mark.parametrize("seed", range(200))
def test_no_order_of_events_gives_a_wrong_or_second_key(seed):
    dice = random.Random(seed)
    run, stamp, keys, outcomes, recorded = Run(settle=dice.choice([0, 0.3])), "", Counter(), {}, None
    screens = [
        WORKING,
        UNREADABLE,
        COVERED,
        dialog("ls"),
        dialog("pwd"),
        dialog("rm", Verdict.ASK),
        dialog("rm /", Verdict.DENY),
    ]
    screen = WORKING

    def carry_out():
        nonlocal stamp, recorded
        for action in run.actions:
            if isinstance(action, Report):
                request = action.request
                recorded = None if request.stage is Stage.CLOSED else request
                assert not request.outcome or outcomes.setdefault(request.id, request.outcome) is request.outcome
                assert request.outcome is not Outcome.APPROVED or keys[request.id] == 1
                continue
            assert action.sight.assessment.judgement.verdict is Verdict.ALLOW
            assert not action.sight.obstacle
            assert run.now - run.flow.seen_at <= flow.FRESH
            sent = dice.random() < 0.8
            if sent:
                stamp = action.request_id
                keys[stamp] += 1
            run.tried(None if sent and dice.random() < 0.7 else "no answer")
            carry_out()

    for _ in range(150):
        move, after = dice.random(), dice.choice([0, 0, 0.01, 0.4, 3])
        if move < 0.15:
            screen = dice.choice(screens)
            continue
        if move < 0.2:
            now, run = run.now, Run(run.terms.settle, request=recorded)
            run.now = now
            continue
        if move < 0.5 and run.flow.request:
            run.permit(after, quiet=dice.random() < 0.7)
        else:
            run.look(replace(screen, stamp=stamp, obstacle="typing" if dice.random() < 0.1 else None), after)
        carry_out()
    assert max(keys.values(), default=1) == 1
