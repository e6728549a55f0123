"""Run by tmux as a pane's pipe: hands that pipe to the worker and exits, so that no `cat` copies every byte.

It is a script for `python -IS`, and `socket` would double its start-up time. Usage: handover.py FOLDER SOCKET
"""

import _socket
import os
import sys

if __name__ == "__main__":
    os.chdir(sys.argv[1])
    standard_input = (0).to_bytes(4, sys.byteorder)
    link = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM)
    link.sendmsg([b"pipe"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, standard_input)], 0, sys.argv[2])
