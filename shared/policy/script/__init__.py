"""Follows a shell script: its flow, its variables and its working directory."""
