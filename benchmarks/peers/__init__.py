"""The same work in other libraries. `pricers` holds the peers for regret.

A peer for throughput is a module of its own. It runs as
`python -m benchmarks.peers.NAME BROKER PREFIX DATA_DIR` until SIGTERM. It reads
`PREFIX.events`, and writes one JSON price with `zone_id` and `valid_from` to `PREFIX.surcharges`
for each slot. To time a new one, add it to `benchmarks.contenders.PEERS`.
"""
