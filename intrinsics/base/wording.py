"""Lists, counts and runs of numbers, in words."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

LONG_RUN = 6


def listed(items: Iterable[str], conjunction: str) -> str:
    *most, last = list(items) or [""]
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def shown(value: object) -> str:
    return value if isinstance(value, str) else str(value).lower()


def runs(sizes: Sequence[int]) -> list[str]:
    """Ascending numbers, with each long run of equal steps as `8..256/8`."""
    texts, start = [], 0
    while start < len(sizes):
        end = start + 1
        step = sizes[end] - sizes[start] if end < len(sizes) else 0
        while end < len(sizes) and sizes[end] - sizes[end - 1] == step:
            end += 1
        if end - start < LONG_RUN:
            texts.append(str(sizes[start]))
            end = start + 1
        else:
            texts.append(f"{sizes[start]}..{sizes[end - 1]}" + f"/{step}" * (step != 1))
        start = end
    return texts


def numbers(values: Sequence[int] | None) -> str:
    return listed(runs(values), "or") if values else "any"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
