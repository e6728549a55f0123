"""Reads a call from an agent's hook, rules on it, and words the answer."""

import os

import msgspec
from msgspec.structs import replace

from sentinel.shared.agents.adapters import ADAPTERS
from sentinel.shared.agents.allowances import allowed_in_agent
from sentinel.shared.agents.assess import reason_for, strictest
from sentinel.shared.agents.description import Description
from sentinel.shared.agents.files import AgentFiles
from sentinel.shared.agents.hook_model import EVENTS, HookCall, Moment, Ruling
from sentinel.shared.agents.model import Assessment, Candidate, Context
from sentinel.shared.agents.payload import MOMENTS, Payload
from sentinel.shared.policy.model import Rules, Verdict

OWN_ALLOW_RULE = "agent.own_allow_rule"
_NO_DETOUR = "Do not try to get the same effect another way. Go on with other work, or tell the user what you need."
_DECODER = msgspec.json.Decoder(Payload)


def parse(description: Description, payload: bytes) -> HookCall | None:
    """None for what gets no answer: other events, and the agent's internal tools. ValueError if it is garbled."""
    try:
        decoded = _DECODER.decode(payload)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"the hook's input cannot be read: {error}") from None
    if decoded.hook_event_name not in MOMENTS:
        return None
    if not decoded.tool_name or not os.path.isabs(decoded.cwd) or "\0" in decoded.cwd:
        raise ValueError("the hook's input names no tool, or no folder")
    return ADAPTERS[description.name].hooks.read(decoded)


def rule_on(description: Description, call: HookCall, context: Context, rules: Rules, files: AgentFiles) -> Ruling:
    standing = files.standing(call, context)
    if not standing.cwd_confirmed:
        context = replace(context, cwd=standing.started_in or context.cwd)
    cwd = call.cwd if standing.cwd_confirmed else None
    candidate = Candidate(calls=call.calls, cwd=cwd, started_in=standing.started_in)
    judgement, deciding, place = strictest([candidate], context, rules)
    hold = call.hold or standing.hold
    reason = reason_for(judgement, hold if judgement.verdict is Verdict.ALLOW else None)
    if judgement.verdict is Verdict.ASK and allowed_in_agent(
        call.calls, place, rules, lambda part, exactly: files.allows(part, context, exactly)
    ):
        judgement = replace(judgement, verdict=Verdict.ABSTAIN, rule=OWN_ALLOW_RULE)
        reason = f"left to {description.label}: your own allow rule there covers it"
    return Ruling(
        assessment=Assessment(judgement=judgement, command=call.shown, reason=reason, call=deciding, place=place),
        can_allow=standing.can_allow and not hold,
        can_ask=standing.can_ask,
        dialog_follows=standing.dialog_follows,
        beside_dialog=standing.beside_dialog,
        hold=hold,
    )


def reply(description: Description, moment: Moment, verdict: Verdict, reason: str) -> bytes:
    """The hook's standard output. Empty leaves the call to the agent's own rules."""
    if verdict not in ADAPTERS[description.name].hooks.verdicts[moment]:
        return b""
    message = f"Sentinel: {reason.rstrip('.')}." + (f" {_NO_DETOUR}" if verdict is Verdict.DENY else "")
    message = message.encode(errors="replace").decode()
    answer: dict[str, object] = {"hookEventName": EVENTS[moment]}
    if moment is Moment.BEFORE:
        answer |= {"permissionDecision": verdict, "permissionDecisionReason": message}
    else:
        answer["decision"] = {"behavior": verdict} | ({"message": message} if verdict is Verdict.DENY else {})
    return msgspec.json.encode({"hookSpecificOutput": answer})
