"""Speed, beside the peers. `python -m benchmarks.speed --help` lists the parts."""

PARTITIONS = 8
WINDOW_S = 900
