"""Speed and memory: `python -m benchmarks.speed --help`."""

PARTITIONS = 8
WINDOW_S = 900
