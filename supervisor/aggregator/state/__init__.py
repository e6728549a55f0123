"""What must survive a crash of the aggregator."""
