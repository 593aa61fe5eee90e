"""The pricing job in other frameworks, one module each.

A peer runs as `python -m benchmarks.peers.NAME BROKER PREFIX DATA_DIR` until SIGTERM. It reads
`PREFIX.events`, and writes one JSON price with `zone_id` and `valid_from` to `PREFIX.surcharges`
for each slot. To time a new one, add it to `benchmarks.contenders.PEERS`.
"""
