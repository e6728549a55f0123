"""The supervisor process: finds agents, and keeps a worker alive for each, and one aggregator."""
