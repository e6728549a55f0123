"""The machine: its processes and its tmux servers."""
