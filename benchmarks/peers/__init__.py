"""The same work in other libraries.

A streaming peer runs as `python -m benchmarks.peers.NAME BROKER PREFIX ...` until SIGTERM. It
reads `PREFIX.events`, and answers on `PREFIX.surcharges` and `PREFIX.dispatches`.
"""
