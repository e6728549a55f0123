"""What an agent runs as its hook."""
