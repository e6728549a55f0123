"""Changes the settings for the person, and learns from the log what they might want changed."""
