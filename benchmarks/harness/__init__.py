"""What the benchmark scripts share: data, the peers, running the command, caching and tables."""
