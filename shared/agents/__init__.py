"""What Sentinel knows about each agent: how to recognise it, and how to read its screen and its files."""
