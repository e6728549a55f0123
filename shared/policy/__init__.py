"""Judges an agent's call: what it does, and whether it may go ahead unasked."""
