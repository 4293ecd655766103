"""Rows as CSV and Markdown, with every cell kept as plain text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence

from intrinsics import Form
from intrinsics.dialects import find_dialect
from mmagen.emitters.common.job import Files, Job, citation


def csv_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    # A spreadsheet would run a cell that starts like a formula.
    writer.writerows(
        [f"'{c}" if c.startswith(tuple("=+-@\t\r")) else c for c in row] for row in rows
    )
    return text.getvalue()


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&#!~]|\b_|_\b)", r"\\\1", " ".join(text.split()))


def markdown_code(text: str) -> str:
    """For names and instructions, which hold neither a backtick nor a bar."""
    return text and f"`{text}`"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells must be Markdown already."""
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def requirement_files(
    job: Job, columns: Sequence[str], described: Iterable[tuple[Form, Sequence[str]]]
) -> Files:
    """A vendor's own columns for each form, and then its targets, id and source."""
    isa, header = job.isa, (*columns, "targets", "id", "source")
    rows = [
        (*cells, " ".join(target for target, _ in form.availability), form.id, citation(form))
        for form, cells in described
    ]
    stem = f"{find_dialect(isa.dialect).FOLDER}/requirements"
    head = f"# {isa.vendor} matrix instructions\n\n{' '.join(job.banner)}\n\n"
    table = markdown_table(header, [list(map(markdown_text, row)) for row in rows])
    return {f"{stem}.csv": csv_table(header, rows), f"{stem}.md": head + table}


def text_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns with one line for each row, never cut, so that grep works on them."""
    lines = [[title.upper() for title in header], *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)
