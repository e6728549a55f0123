"""What a hook's answer can do in Codex.

A payload leaves out the mode, the shell, and whether the call would leave the sandbox. The conversation's rollout
has them. Without it, the hook approves nothing and counts on no dialog.
"""

import functools

from sentinel.shared.agents.cache import UNREADABLE
from sentinel.shared.agents.codex.patch import patch_calls
from sentinel.shared.agents.codex.rollout import Rollout, hold_of
from sentinel.shared.agents.codex.rules import may_match
from sentinel.shared.agents.hook_model import HookCall, Moment, Standing
from sentinel.shared.agents.model import Candidate, Context, Hold, Mode
from sentinel.shared.policy.model import Tool, Verdict

VERDICTS = {Moment.BEFORE: (Verdict.DENY,), Moment.ASKING: (Verdict.ALLOW, Verdict.DENY)}
_MOST_CONVERSATIONS = 32


class Witness:
    def __init__(self) -> None:
        self._rollout = functools.lru_cache(_MOST_CONVERSATIONS)(Rollout)

    def standing(self, call: HookCall, context: Context) -> Standing:
        asking = call.moment is Moment.ASKING
        # For a patch that came through the shell, the question names the conversation's folder instead of the call's.
        cwd_in_doubt = asking and call.tool in (Tool.EDIT, Tool.DELETE)
        if not (rollout := self._caught_up(call.transcript)):
            return Standing(cwd_confirmed=not cwd_in_doubt, dialog_follows=asking)
        confirmed = not cwd_in_doubt or _is_direct_patch(call, rollout)
        hold = None if call.mode is Mode.MANUAL and rollout.mode.asks_routinely else Hold.MODE
        routine, will_ask = confirmed, False
        if call.tool is Tool.SHELL:
            records = _records(call, rollout)
            candidates = [Candidate(calls=call.calls, started_in=rollout.started_in)]
            leaves = bool(records) and all(each.get("sandbox_permissions") == "require_escalated" for each in records)
            # With another reason than the model's, the question is about something else, such as a host.
            routine = leaves and any(each.get("justification", "").strip() == call.justification for each in records)
            hold = hold or next(filter(None, map(hold_of, records)), None)
            try:
                hold = hold or (Hold.OWN_RULE if may_match(candidates, context, allowing=False) else None)
                if leaves and not asking and rollout.asks_to_leave_sandbox:
                    will_ask = call.mode is Mode.MANUAL and not may_match(candidates, context, allowing=True)
            except UNREADABLE:
                hold = Hold.BROKEN_RULES
        return Standing(
            cwd_confirmed=confirmed,
            started_in=rollout.started_in,
            hold=hold,
            can_allow=asking and routine,
            # Under automatic review, a model takes the question.
            dialog_follows=rollout.turn.approvals_reviewer == "user" if asking else will_ask,
        )

    def _caught_up(self, path: str | None) -> Rollout | None:
        if not path:
            return None
        try:
            rollout = self._rollout(path)
            rollout.catch_up()
        except UNREADABLE:
            # A record was missed, so what is remembered can no longer be trusted.
            self._rollout.cache_clear()
            return None
        return rollout if rollout.turn.cwd else None


def _records(call: HookCall, rollout: Rollout) -> list[dict[str, str]]:
    """The arguments of each running script's calls of this command. Empty if a computed call could be the one."""
    commands = [command for script in rollout.scripts.values() for command in script.commands]
    return [command for command in commands if command.get("cmd") == call.shown] if rollout.complete else []


def _is_direct_patch(call: HookCall, rollout: Rollout) -> bool:
    scripts = rollout.scripts.values()
    recorded = any(patch_calls(patch) == call.calls for script in scripts for patch in script.patches)
    in_shell = any("*** Begin Patch" in each.get("cmd", "") for script in scripts for each in script.commands)
    return recorded and rollout.complete and not in_shell
