"""What both routes tell the aggregator about a call."""

from msgspec import Struct

from sentinel.shared.agents.model import Assessment
from sentinel.shared.policy.masking import mask
from sentinel.shared.policy.model import Tool, Verdict
from sentinel.shared.protocol.requests import Outcome, Request, Route, Stage

RECORDED_LENGTH = 100_000
RECORDED_PATHS = 200

UNANSWERED = {
    Verdict.ALLOW: Outcome.WOULD_APPROVE,
    Verdict.ABSTAIN: Outcome.ASKED,
    Verdict.ASK: Outcome.ASKED,
    Verdict.DENY: Outcome.BLOCKED,
}
"""The outcome of a call that Sentinel leaves alone. A routine one is left alone only in a dry run."""


class Report(Struct, frozen=True):
    request: Request


def describe(request_id: str, identity: str, route: Route, tool: Tool, shown: str, assessment: Assessment) -> Request:
    """The only way from an agent's text to the record, so that none escapes masking."""
    judgement, call, place = assessment.judgement, assessment.call, assessment.place
    command = mask(assessment.command or shown)
    paths = call.paths if call else ()
    return Request(
        id=request_id,
        identity=identity,
        route=route,
        stage=Stage.HELD,
        tool=call.tool if call else tool,
        command=_storable(command),
        exact=assessment.command is not None and len(command) <= RECORDED_LENGTH and len(paths) <= RECORDED_PATHS,
        paths=tuple([_storable(mask(path))[:4096] for path in paths[:RECORDED_PATHS]]),
        cwd=_storable(place.cwd) if place and place.cwd_confirmed else None,
        project=_storable(place.project) if place and place.project else None,
        verdict=judgement.verdict,
        category=judgement.category,
        rule=judgement.rule,
        reason=_storable(mask(assessment.reason)),
        heavy=judgement.heavy,
    )


def _storable(text: str) -> str:
    return text[:RECORDED_LENGTH].encode(errors="replace").decode()
