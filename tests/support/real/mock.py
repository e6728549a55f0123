"""What the mock models share: a loopback server, and prompts that script the reply.

A directive starts a line, and its argument runs up to the next directive, so it may span lines.
Both models know these, and answer "done" once the script has run out:

    RUN: <command>   a shell call that needs approval; several are made in parallel
    WHY: <text>      the model's own words about the call before it
    WRITE: <path>    a call that creates a file
    SAY: <text>      an answer
    SLEEP: <s>       think for a while first
    FAIL: <status>   an HTTP error
"""

import contextlib
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DIRECTIVE = re.compile(r"^([A-Z]{2,}):(?: |$)", re.MULTILINE)


def directives(script):
    parts = DIRECTIVE.split(script)
    return [(name, argument.strip("\n")) for name, argument in zip(parts[1::2], parts[2::2], strict=True)]


class MockModel(ThreadingHTTPServer):
    """Serves on a free loopback port, from a thread, until `close`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts = {}
        """A typed prompt found here stands for its script, which keeps the directives off the screen."""
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def steps(self, request):
        """The directives that apply to this request."""
        raise NotImplementedError

    def events(self, request, steps):
        """The server-sent events of the reply."""
        raise NotImplementedError

    def script_for(self, prompt):
        return directives(self.scripts.get(prompt.strip(), prompt))

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not request.get("stream"):
            return self.fail(404)
        self.server.requests.append(request)
        steps = self.server.steps(request)
        time.sleep(float(dict(steps).get("SLEEP", 0)))
        if status := dict(steps).get("FAIL"):
            return self.fail(int(status))
        events = self.server.events(request, steps)
        return self.send(
            200, "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        )

    def do_GET(self):
        self.fail(404)

    def fail(self, status):
        error = {"type": "api_error", "message": self.responses[status][0]}
        self.send(status, "application/json", json.dumps({"type": "error", "error": error}))

    def send(self, status, content_type, text):
        body = text.encode()
        # An interrupted turn hangs up.
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
