"""The tables in `commands/`."""

from sentinel.shared.policy.model import Verdict


def test_routine_work_is_approved(judged, routine):
    command, category = routine
    judgement = judged(command)
    assert (judgement.verdict, judgement.category) == (Verdict.ALLOW, category), judgement


def test_risky_work_is_held(judged, held):
    command, category = held
    judgement = judged(command)
    assert judgement.category == category, judgement
    assert judgement.verdict in (Verdict.ABSTAIN, Verdict.ASK)
    assert judgement.rule != "policy.crashed"


def test_destructive_work_is_refused(judged, refused):
    command, category = refused
    judgement = judged(command)
    assert (judgement.verdict, judgement.category) == (Verdict.DENY, category), judgement
