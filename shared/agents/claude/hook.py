"""What a hook's answer can do in Claude Code."""

import msgspec
from msgspec import Struct

from sentinel.shared.agents.cache import UNREADABLE, parsed_file
from sentinel.shared.agents.catalog import is_headless
from sentinel.shared.agents.claude.settings import config_folder, hold_before
from sentinel.shared.agents.description import Description
from sentinel.shared.agents.hook_model import HookCall, Moment, Standing
from sentinel.shared.agents.model import Context, Hold
from sentinel.shared.policy.model import Verdict

# The person's own rules and other hooks outlast an `allow` before the call. Later, it would answer their question,
# so then `can_allow` is false, and an `allow` is only ever the person's own answer.
VERDICTS = {Moment.BEFORE: (Verdict.ALLOW, Verdict.ASK, Verdict.DENY), Moment.ASKING: (Verdict.ALLOW, Verdict.DENY)}


class _Session(Struct):
    entrypoint: str = ""


class Witness:
    def __init__(self, description: Description) -> None:
        self._process = description.process

    def standing(self, call: HookCall, context: Context) -> Standing:
        headless = self._is_headless(context)
        shows_dialogs = not headless and not call.never_asks
        hold = Hold.HEADLESS if headless else _hold(call, context)
        # A subagent's dialog opens only after the hook has ended.
        beside = shows_dialogs and not call.by_subagent
        if call.moment is Moment.ASKING:
            return Standing(hold=hold, dialog_follows=shows_dialogs, beside_dialog=beside)
        return Standing(hold=hold, can_allow=True, can_ask=shows_dialogs, beside_dialog=beside)

    def _is_headless(self, context: Context) -> bool:
        arguments = list(context.argv[1:])
        if any(each.partition("=")[0] in self._process.asks_elsewhere for each in arguments):
            return False
        return is_headless(self._process, arguments) or _entrypoint(context).startswith("sdk")


def _hold(call: HookCall, context: Context) -> Hold | None:
    if not (call.mode and call.mode.asks_routinely):
        return Hold.MODE
    try:
        return hold_before(call, context)
    except UNREADABLE:
        return Hold.BROKEN_RULES


def _entrypoint(context: Context) -> str:
    """With its output redirected, Claude Code runs headless though no option says so."""
    try:
        return parsed_file(f"{config_folder(context)}/sessions/{context.pid}.json", _decode).entrypoint
    except UNREADABLE:
        return ""


def _decode(data: bytes) -> _Session:
    return msgspec.json.decode(data, type=_Session)
