"""An agent's hook: passes the call to that agent's worker, and prints the answer.

Usage: python -IS relay.py AGENT AGENT_PID. It runs before every tool call and is compiled each time, so it is short,
imports only built-in modules, and spells out the names in `sentinel.shared.home` and `sentinel.shared.protocol.hooks`.
"""

import _socket
import posix
import sys
import time


def connect(name: str) -> _socket.socket:
    link = _socket.socket(_socket.AF_UNIX)
    link.settimeout(4)
    link.connect(name)
    return link


def find_worker(pid: str, greeting: bytes) -> _socket.socket:
    try:
        return connect(f"hook-{pid}.sock")
    except OSError:
        supervisor = connect("hook.sock")
    supervisor.sendall(greeting)
    name = supervisor.recv(256).decode()
    # The worker may have been started just now.
    for _ in range(200 if name else 0):
        try:
            return connect(name)
        except OSError:
            time.sleep(0.01)
    raise ConnectionError


def relay(agent: str, pid: str, payload: bytes, folder: bytes) -> bytes:
    posix.chdir(posix.environ[b"HOME"] + b"/.agentsentinel")
    if posix.access("off", 0):
        return b""
    greeting = b"1\0%s\0%s\0%d\0%s\0" % (agent.encode(), pid.encode(), len(payload), folder)
    link = find_worker(pid, greeting)
    link.sendall(greeting + payload)
    answer = b""
    while data := link.recv(1 << 16):
        # The worker has spoken, so it may now take as long as a person does. If it hangs, it is killed.
        link.settimeout(None)
        answer += data
    if not answer.endswith(b"\0"):
        raise ConnectionError
    return answer.strip(b"\0 ")


if __name__ == "__main__":
    _, agent, pid = sys.argv
    payload, folder = sys.stdin.buffer.read(), posix.getcwdb()
    try:
        output = relay(agent, pid, payload, folder)
    except (OSError, KeyError):
        import site

        site.main()
        if __file__.endswith("/sentinel/client/hook/relay.py"):
            sys.path.append(__file__.rsplit("/", 4)[0])  # for an install with --user, which -I hides
        from sentinel.client.hook import offline

        caller = int(pid) if pid.isdigit() else posix.getppid()
        output = offline.answer(agent, caller, payload, folder.decode(errors="surrogateescape"))
    sys.stdout.buffer.write(output)
    sys.stdout.flush()
    posix._exit(0)
