"""Child processes that never outlive the command that started them."""

import ctypes
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

_PR_SET_PDEATHSIG = 1
_START_S = 90


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port: int = probe.getsockname()[1]
    return port


def treat_termination_as_interrupt() -> None:
    """Make SIGTERM and a closed terminal unwind the stack, as Ctrl-C does."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)


@contextmanager
def child(
    command: Sequence[str], log: Path, patience_s: float, env: dict[str, str] | None = None
) -> Iterator["subprocess.Popen[bytes]"]:
    """Run `command` for the length of the block, then give it `patience_s` to stop."""
    prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
    with log.open("ab") as output:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            env=env,
            # Out of the terminal's group, so that on Ctrl-C the children stop in the right order.
            start_new_session=True,
            # On Linux, not even `kill -9` of this process leaves the child behind.
            preexec_fn=(lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)) if prctl else None,
        )
    try:
        yield process
    finally:
        try:
            process.terminate()
            process.wait(patience_s)
        except subprocess.TimeoutExpired:
            pass
        finally:
            process.kill()
            process.wait()


def await_text(process: "subprocess.Popen[bytes]", log: Path, text: bytes, skip: int = 0) -> bool:
    """Wait until `log` holds `text` past its first `skip` bytes. False if it never does."""
    deadline = time.monotonic() + _START_S
    while text not in log.read_bytes()[skip:]:
        if process.poll() is not None or time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def last_line(log: Path) -> str:
    lines = log.read_text(errors="replace").splitlines()
    return next((line for line in reversed(lines) if line[:1].strip()), "it said nothing")
