"""The process that looks after one agent."""
