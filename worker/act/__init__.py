"""The only code that types to an agent."""
