"""Puts Sentinel's hooks into an agent's settings, and takes them out again."""
