"""The settings: their keys and defaults, how their files are read, and how scopes combine."""
