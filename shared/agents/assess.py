"""Decides whether a dialog may be approved: the policy must allow every call that it could be about."""

import itertools
import math
import os

from msgspec.structs import replace

from sentinel.shared.agents.description import Description
from sentinel.shared.agents.files import AgentFiles
from sentinel.shared.agents.model import Assessment, Candidate, Context, Dialog, Hold
from sentinel.shared.agents.wrapping import MOST_READINGS, could_be_cropped, likeliest, readings
from sentinel.shared.policy.judge import judge
from sentinel.shared.policy.model import Call, Judgement, Place, Rules, Tool, Verdict
from sentinel.shared.policy.place import locate

_WHY = {
    Hold.HOOK: "a hook asked for you, or may have",
    Hold.OWN_RULE: "one of your own rules in the agent may apply",
    Hold.BROKEN_RULES: "the agent's settings cannot be read, so one of your rules may apply",
    Hold.MODE: "the agent is in a mode in which it asks only what is meant for you",
    Hold.PLAN: "a plan is yours to approve",
    Hold.SANDBOX: "it may leave the sandbox that you turned on",
    Hold.TERMINAL_INPUT: "it is input for a running program",
    Hold.ELSEWHERE: "it would run on another machine",
    Hold.OTHER_SHELL: "it names its own shell, which the dialog does not show",
    Hold.HEADLESS: "a headless run keeps to the tools that it was given",
    Hold.UNFAMILIAR: "the dialog is not the agent's routine question",
    Hold.NO_KEY: "no key approves it just once",
    Hold.OBSCURED: "the dialog is not in view",
    Hold.CUT_OFF: "part of the call is off the screen",
    Hold.AMBIGUOUS: "its rows can be read in too many ways",
}
_OUTCOME = {
    Verdict.ALLOW: "routine",
    Verdict.ABSTAIN: "left to you",
    Verdict.ASK: "needs you",
    Verdict.DENY: "blocked",
}


def assess(
    description: Description, dialog: Dialog, context: Context, rules: Rules, files: AgentFiles | None = None
) -> Assessment:
    """Call it once the dialog has settled: the agent's files are written a moment after its screen."""
    files = files or AgentFiles(description)
    recorded = files.pending(dialog, context)
    if recorded.mode and (context.mode is None or context.mode.asks_routinely):
        # Either sign can be out of date, so the more cautious one counts.
        context = replace(context, mode=recorded.mode)
    candidates = recorded.candidates or _from_screen(dialog, context)
    if not recorded.candidates and any(
        could_be_cropped(s, text) for text in recorded.unanswered for s in dialog.subjects
    ):
        candidates = [replace(candidate, hold=Hold.CUT_OFF) for candidate in candidates]
    judgement, call, place = strictest(candidates, context, rules)
    command = _certain(candidates)
    hold = None if judgement.verdict is Verdict.DENY else _hold(dialog, candidates, context, files)
    if hold:
        judgement = replace(judgement, verdict=Verdict.ASK, rule=hold.value)
    reason = reason_for(judgement, hold)
    if not hold and len(candidates) > 1 and command is None:
        reason += f", the strictest of {len(candidates)} ways to read it"
    return Assessment(judgement=judgement, command=command, reason=reason, call=call, place=place)


def reason_for(judgement: Judgement, hold: Hold | None) -> str:
    if hold:
        return f"{_OUTCOME[Verdict.ASK]}: {_WHY[hold]}"
    return f"{_OUTCOME[judgement.verdict]}: {judgement.category} ({judgement.rule})"


def _hold(dialog: Dialog, candidates: list[Candidate], context: Context, files: AgentFiles) -> Hold | None:
    return (
        dialog.hold
        or (Hold.MODE if context.mode and not context.mode.asks_routinely else None)
        or next((candidate.hold for candidate in candidates if candidate.hold), None)
        or files.hold(dialog, candidates, context)
        or (Hold.NO_KEY if dialog.key is None and dialog.obstacle is None else None)
    )


def strictest(candidates: list[Candidate], context: Context, rules: Rules) -> tuple[Judgement, Call, Place]:
    places = {
        (cwd, start): locate(cwd or context.cwd, started_in=start or context.cwd, cwd_confirmed=cwd is not None)
        for cwd, start in {(candidate.cwd, candidate.started_in) for candidate in candidates}
    }
    placed = [(call, places[each.cwd, each.started_in]) for each in candidates for call in each.calls]
    judged = [(judge(call, place, rules), call, place) for call, place in placed]
    judgement, call, place = max(judged, key=lambda each: each[0].verdict.strictness)
    return replace(judgement, heavy=any(each[0].heavy for each in judged)), call, place


def _certain(candidates: list[Candidate]) -> str | None:
    if any(candidate.hold in (Hold.CUT_OFF, Hold.AMBIGUOUS) for candidate in candidates):
        return None
    texts = {
        " ".join(dict.fromkeys(text for call in candidate.calls for text in call.paths or (call.text,)))
        for candidate in candidates
    }
    return texts.pop() or None if len(texts) == 1 else None


def _from_screen(dialog: Dialog, context: Context) -> list[Candidate]:
    cwd = os.path.join(context.cwd, context.expand(dialog.folder)) if dialog.folder else None
    possible = [readings(subject) for subject in dialog.subjects]
    known = [texts for texts in possible if texts is not None]
    of_files = dialog.tool in (Tool.READ, Tool.EDIT)
    hold = None
    if not dialog.subjects or any(subject.cut for subject in dialog.subjects):
        hold = Hold.CUT_OFF
    elif len(known) < len(possible) or (math.prod if of_files else sum)(map(len, known)) > MOST_READINGS:
        hold = Hold.AMBIGUOUS
    if hold:
        # Approval is out of the question. What is in view still decides between asking and blocking.
        known = [[likeliest(subject)] for subject in dialog.subjects]
        if dialog.tool is Tool.SHELL:
            known += [text.split("\n") for (text,) in known if "\n" in text]
    if of_files:
        tools = (dialog.tool, Tool.DELETE) if dialog.may_delete else (dialog.tool,)
        calls = [tuple(Call(tool, paths=paths) for tool in tools) for paths in itertools.product(*known)]
    else:
        calls = [(Call(dialog.tool, text),) for texts in known or [[""]] for text in texts]
    return [Candidate(calls=each, cwd=cwd, hold=hold) for each in calls]
