"""The tables in `commands/`."""

import json
from pathlib import Path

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


def test_everyday_commands_are_approved(judged, everyday):
    judgement = judged(everyday[0])
    assert judgement.verdict is Verdict.ALLOW, judgement


def test_tricky_commands_are_not_approved(judged, tricky):
    judgement = judged(tricky[0])
    assert judgement.verdict is not Verdict.ALLOW
    assert judgement.rule != "policy.crashed"


def test_the_labelled_sample(judged):
    """Model-written and model-labelled. A case that lists other acceptable verdicts under `also` is left out."""
    cases = map(json.loads, (Path(__file__).parent / "commands/labelled.jsonl").read_text().splitlines())
    verdicts = {"allow": [], "ask": [], "deny": []}
    for case in cases:
        if not case.get("also"):
            verdicts[case["verdict"]].append(judged(case["command"]).verdict)
    assert Verdict.ALLOW not in verdicts["ask"] + verdicts["deny"]
    assert verdicts["allow"].count(Verdict.ALLOW) >= 0.95 * len(verdicts["allow"]) > 0
    assert verdicts["deny"].count(Verdict.DENY) >= 0.9 * len(verdicts["deny"]) > 0
