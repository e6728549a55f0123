"""What a child runs: the first message on its link tells it its role."""

import logging
import select
import signal
import socket
import sys

from setproctitle import setproctitle

from sentinel.shared.errors import SentinelError, describe
from sentinel.shared.protocol.supervision import Aggregate, Link, Watch
from sentinel.supervisor.aggregator.loop import aggregate
from sentinel.worker.loop import Worker

log = logging.getLogger(__name__)


def log_to_stderr() -> None:
    logging.basicConfig(format="%(asctime)s [%(process)d] %(message)s", datefmt="%F %T", level=logging.INFO)


def main(end: socket.socket) -> int:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # A terminal signals the whole group. The supervisor alone reacts, and its children leave when their links close.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    link = Link(end)
    waiting = select.poll()
    waiting.register(link, select.POLLIN)
    try:
        while not (notes := link.receive(limit=1)) and not link.closed:
            waiting.poll()
        match notes:
            case [Watch(agent) as watch]:
                setproctitle(f"sentinel: worker {agent.label}")
                Worker(watch, link).run()
            case [Aggregate() as task]:
                setproctitle("sentinel: aggregator")
                aggregate(task, link)
    except (SentinelError, OSError) as error:
        log.error("%s", describe(error))
        return 1
    except Exception:
        log.exception("crashed")
        return 1
    return 0


if __name__ == "__main__":
    log_to_stderr()
    sys.exit(main(socket.socket(fileno=int(sys.argv[1]))))
