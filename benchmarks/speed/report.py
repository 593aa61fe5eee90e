"""How every part prints its figures."""

import platform
from collections.abc import Mapping, Sequence
from statistics import median

import psutil

OURS = "zonetide"


def hardware() -> str:
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{platform.system()} on {platform.machine()}, {psutil.cpu_count()} cores shared with the"
        f" broker and the counting, {memory:.0f} GiB, Python {platform.python_version()}"
    )


def table(title: str, figures: Mapping[str, Sequence[float]], higher_is_better: bool) -> None:
    """Each contender's median and range, and how many times better zonetide's median is."""
    print(f"\n{title}")
    for name, own in figures.items():
        line = f"  {name:<44}{_short(median(own)):>9}  ({_short(min(own))} to {_short(max(own))})"
        if name != OURS and OURS in figures:
            ratio = median(figures[OURS]) / median(own)
            line += f"  {ratio if higher_is_better else 1 / ratio:.1f}x"
        print(line, flush=True)


def _short(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
