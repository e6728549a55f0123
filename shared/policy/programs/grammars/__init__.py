"""Programs whose arguments are a language of their own."""
