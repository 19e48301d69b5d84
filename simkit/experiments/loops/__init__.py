"""The running sums into which each replication is pooled. They are compiled, as `analysis.loops` are."""
