"""Who is timed, and how each is started."""

from typing import NamedTuple


class Contender(NamedTuple):
    name: str
    # Python's arguments, with {broker}, {prefix} and {data} to fill in.
    arguments: str
    # Timed windows, of 4,000 events each: enough for a run of ten seconds or more.
    windows: int
    learns: bool = False


ZONETIDE = Contender(
    "zonetide",
    "-m zonetide worker --broker {broker} --prefix {prefix} --web-port 0",
    windows=250,
    learns=True,
)
PEERS = (
    Contender(
        "plain-faust", "-m benchmarks.peers.plain_faust {broker} {prefix} {data}", windows=12
    ),
)
