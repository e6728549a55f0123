"""Judges a hook's call when no worker answers. What is refused or asked still is; nothing is approved."""

import os
import time
from contextlib import suppress

from sentinel.shared.agents import hooks
from sentinel.shared.agents.catalog import descriptions
from sentinel.shared.agents.files import AgentFiles
from sentinel.shared.agents.hook_model import Moment
from sentinel.shared.agents.model import Context
from sentinel.shared.errors import SentinelError
from sentinel.shared.host import panes, processes, tmux
from sentinel.shared.host.discovery import is_shared_daemon
from sentinel.shared.policy.masking import mask
from sentinel.shared.policy.model import Rules, Verdict
from sentinel.shared.policy.place import locate
from sentinel.shared.settings import file
from sentinel.shared.settings.scopes import resolve


def answer(agent: str, pid: int, payload: bytes, folder: str) -> bytes:
    """`folder` is where the hook was started."""
    description = descriptions()[agent]
    try:
        call = hooks.parse(description, payload)
    except ValueError:
        return b""
    if not call:
        return b""
    before = call.moment is Moment.BEFORE
    # A process that hosts many conversations has a folder of its own, which is none of theirs.
    cwd = folder if description.tool_host else processes.cwd(pid) or folder
    context = Context(cwd=cwd, pid=pid, argv=processes.argv(pid), environ=os.environ)
    try:
        ruling = hooks.rule_on(description, call, context, _rules(agent, cwd, pid), AgentFiles(description))
    except Exception:
        # A hook that fails lets the call run. So ask, or refuse where the agent cannot be made to.
        reason = "it failed while judging this call"
        asked = hooks.reply(description, call.moment, Verdict.ASK, reason)
        return asked or (hooks.reply(description, call.moment, Verdict.DENY, reason) if before else b"")
    verdict, reason = ruling.assessment.judgement.verdict, mask(ruling.assessment.reason)
    if verdict is Verdict.ASK and before and not (ruling.can_ask or ruling.dialog_follows):
        verdict = Verdict.DENY
        reason += "; nobody can be asked, because Sentinel is not watching this agent (see `sentinel doctor`)"
    return b"" if verdict is Verdict.ALLOW else hooks.reply(description, call.moment, verdict, reason)


def _rules(agent: str, cwd: str, pid: int) -> Rules:
    try:
        settings = file.load()
    except SentinelError:
        return Rules()
    shared = is_shared_daemon(agent, pid)
    session = _session(pid) if settings.sessions and not shared else None
    return resolve(settings, project=locate(cwd).project, session=session, any_session=shared, now=time.time()).rules


def _session(pid: int) -> str | None:
    lineage = processes.lineage(pid)
    with suppress(SentinelError):
        (server,) = tmux.sockets((), ())
        return next((listed.session for listed in panes.list_panes(server) if listed.pane.pid in lineage), None)
    return None
