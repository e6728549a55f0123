"""The aggregator process: grants permits, records decisions and publishes the status."""
