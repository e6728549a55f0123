"""The status file, the control socket and the event stream, as other programs use them."""

import json
import re
from contextlib import ExitStack

import msgspec
import zmq

from tests.support.rig import until


def test_the_status_file_has_version_one(rig):
    agent = rig.add_agent()
    rig.start()
    agent.ask("ls", "git push -f")
    entry = agent.wait_for(approvals=1, blocked=1, session=agent.session, last_blocked_command="git push -f")
    status = rig.status()
    assert status["version"] == 1
    assert status["config"] == {"interval_ms": 500, "block_danger": True, "notifications": False, "dry_run": False}
    assert status["totals"] == {"approvals": 1, "asked": 0, "blocked": 1, "panes_watched": 1}
    assert 0 < status["load"]["memory_percent"] < 100
    dates = [status["started_at"], status["updated_at"], entry["last_approval_at"], entry["last_blocked_at"]]
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", date) for date in dates)
    until(lambda: rig.status()["uptime_seconds"] > status["uptime_seconds"])


def test_pause_and_resume_by_session_by_pane_and_for_all(rig):
    first, second = rig.add_agents(2)
    rig.start()

    def paused():
        return [entry["paused"] for entry in rig.control(command="status")["status"]["watching"]]

    assert rig.control(command="pause", session="nobody") == {"ok": False, "error": "session not found"}
    assert rig.control(command="pause", pane_id="%99") == {"ok": False, "error": "pane not found"}
    assert not rig.control(command="resume", sesion=first.session)["ok"]
    assert rig.control(command="pause", session=first.session) == {"ok": True}
    rig.tmux("rename-session", "-t", first.session, "a")
    for agent in (first, second):
        agent.ask("ls")
    second.wait_for(approvals=1)
    first.wait_for(note="paused", needs_you=True, session="a")
    rig.run("sentinel", "pause")
    rig.run("sentinel-supervisor", "restart")
    assert (paused(), first.presses()) == ([True, True], [])
    rig.run("sentinel", "resume", first.pane)
    first.wait_for(approvals=1)
    assert paused() == [False, True]
    rig.run("sentinel", "resume")
    assert paused() == [False, False]


def test_an_agent_can_look_but_not_touch(rig):
    agent = rig.add_agent()
    rig.start()
    rig.run("sentinel", "pause")
    commands = ["sentinel status", "sentinel resume", "sentinel-supervisor reload", "sentinel-supervisor stop"]
    commands += ["sentinel off", "sentinel set load.jobs 9"]
    results = [agent.execute(*f"{rig.bin}/{command}".split())() for command in commands]
    assert [result["status"] for result in results] == [0, 1, 1, 1, 1, 1]
    assert all("a watched agent may not" in result["output"] for result in results[1:])
    assert rig.control(command="status")["status"]["paused"]


def test_requests_may_be_split_joined_or_spread_over_lines(rig):
    rig.start()
    with rig.connect() as link, link.makefile() as replies:
        link.sendall(b'{"command": "pause"}{\n "command":\n "resume"\n}\n{"comm')
        assert [json.loads(replies.readline()) for _ in range(2)] == [{"ok": True}] * 2
        link.sendall(b'and": "status"}')
        assert json.loads(replies.readline())["status"]["paused"] is False


def test_garbage_on_any_socket_harms_nothing(rig):
    agent = rig.add_agent()
    rig.start()
    before = rig.status()["aggregator_pid"], agent.wait_for(state="idle")["worker_pid"]
    garbage = [b"hello\n", b"\xff\xfe", b"[1]", b"{nope}", b'{"command": "pause"', b'{"command": 5}', b"{}"]
    garbage += [b'{"command": "dance"}', b'{"a":' * 10_000, b'{"command": "' + b"x" * 70_000]
    garbage += [b'{"command": "pause", "session": "\\ud800"}', b'{"\\ud800": 1, "command": "\\ud800"}']
    for data in garbage:
        with rig.connect() as link, link.makefile() as replies:
            link.sendall(data)
            reply = json.loads(replies.readline())
        assert reply["ok"] is False, data
        assert "\n" not in reply["error"]
    for name in ("events.sock", "workers.sock", "hook.sock", f"hook-{agent.pid}.sock"):
        with rig.connect(name) as link:
            link.sendall(b"\xff" * 300 + b"GET / HTTP/1.1\r\n\r\n")
    with zmq.Context() as context, context.socket(zmq.DEALER) as stranger, ExitStack() as silent:
        stranger.connect(f"ipc://{rig.state}/workers.sock")
        for frames in ([b""], [b"\xc1"], [b"a", b"b"], [msgspec.msgpack.encode({"type": "Update"})]):
            stranger.send_multipart(frames)
        for _ in range(200):
            silent.enter_context(rig.connect())
        assert rig.control(command="status")["ok"]
    agent.ask("ls")
    after = agent.wait_for(approvals=1)
    assert (rig.status()["aggregator_pid"], after["worker_pid"]) == before


def test_a_decision_event_is_its_line_of_the_log(rig):
    agent = rig.add_agent()
    rig.start()
    with zmq.Context() as context, context.socket(zmq.SUB) as events:
        events.linger, events.rcvtimeo = 0, 20_000
        events.subscribe(b"")
        events.connect(f"ipc://{rig.state}/events.sock")
        until(lambda: rig.control(command="resume") and events.poll(50))
        agent.ask("git status")
        topic, body = until(lambda: (frames := events.recv_multipart())[0].startswith(b"decision.") and frames)
    assert topic == b"decision.approved"
    assert [msgspec.msgpack.decode(body)] == rig.history()
