"""The SQLite database. The aggregator writes it; everything else opens it read-only."""
