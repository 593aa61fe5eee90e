"""The workload's dimensions, apart from its generator so that a peer need not import that."""

ZONES = 2_000
PARTITIONS = 8
WINDOW_S = 900
