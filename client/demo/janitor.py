"""Clears the demo away when its standard input closes, so also after the demo was killed. Usage: janitor FOLDER"""

import os
import shutil
import sys
from contextlib import suppress

from sentinel.client import lifecycle
from sentinel.shared.host import tmux

SERVER = "tmux.sock"

if __name__ == "__main__":
    folder = os.environ["HOME"] = sys.argv[1]
    sys.stdin.read()
    lifecycle.stop()
    with suppress(tmux.TmuxError):
        tmux.run(os.path.join(folder, SERVER), "kill-server")
    shutil.rmtree(folder)
