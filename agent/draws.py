"""Random numbers that are a function of a key, so that no draw depends on order or batching."""

from hashlib import blake2b

import numpy as np

from agent.arrays import Floats, Keys

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def key_of(text: str) -> int:
    """Return 64 bits that stand for `text` in every process."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "big")


def mix(keys: Keys, salt: Keys | int) -> Keys:
    """Derive new keys from `keys` and `salt`, as SplitMix64 does (Steele et al. 2014)."""
    bits = keys + _GOLDEN * np.atleast_1d(np.asarray(salt, dtype=np.uint64))
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    mixed: Keys = bits ^ (bits >> 31)
    return mixed


def uniform(keys: Keys, salt: Keys | int) -> Floats:
    """Return one number in (0, 1) for each key."""
    return ((mix(keys, salt) >> 12).astype(np.float64) + 0.5) / 2.0**52
