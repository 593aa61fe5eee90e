"""Speed, beside the peers. `python -m benchmarks.speed` runs every part, or those named."""

PARTITIONS = 8
WINDOW_S = 900
