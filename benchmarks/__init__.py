"""Speed, beside the best peer for each path. `python -m benchmarks` rewrites the tables in docs/performance.md."""
