"""`sentinel demo`: the real daemon and simulated agents, on a private tmux server."""
