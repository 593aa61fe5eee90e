"""Policy files, and writing any file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from agent.arrays import FormatError
from agent.checkpoint import Checkpoint
from streams.errors import InputError
from streams.settings import Service

PACKAGED = Path(__file__).with_name("pretrained.safetensors")
_MOST_POLICY_BYTES = 64 * 2**20


def read_checkpoint(path: Path) -> Checkpoint:
    try:
        with path.open("rb") as file:
            return Checkpoint.from_bytes(file.read(_MOST_POLICY_BYTES))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except FormatError as error:
        raise InputError(f"{path} {error}") from None


def load_checkpoint(path: Path | None, service: Service) -> Checkpoint:
    """The checkpoint at `path`, or the packaged one, if it fits `service`."""
    checkpoint = read_checkpoint(path or PACKAGED)
    if not service.fits(checkpoint.tiers, checkpoint.window_minutes):
        raise InputError(service.misfit(str(path or "the packaged policy"), checkpoint))
    return checkpoint


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that becomes `path` on success. A bad path fails before any work."""
    if path.is_dir():
        raise InputError(f"{path}: is a directory")
    scratch = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        scratch.touch()
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files go into `folder` on success.

    An export may outlive the journal that it came from, so one is never written over.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"{folder} is not empty: give --out a new folder")
        scratch = TemporaryDirectory(prefix=".", dir=folder)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
    with scratch as name:
        yield Path(name)
        for path in Path(name).iterdir():
            path.replace(folder / path.name)
