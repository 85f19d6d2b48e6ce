"""Sums up results, and writes them as Markdown."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bench.figures import Row


@dataclass(frozen=True)
class Summary:
    """Carina / Vela over some rows."""

    ratio: float
    worst_ratio: float
    worst_model: str
    carina_total: float
    vela_total: float
    models: int
    failed: int


def _ratio(carina: float, vela: float) -> float:
    return carina / vela if vela else float("inf") if carina else 1.0


def summarise(rows: Sequence[Row], totalled: bool) -> Summary | None:
    """Returns the geometric mean (or the ratio of totals) and the worst of the valid rows."""
    valid = [row for row in rows if row.error is None]
    if not valid:
        return None
    ratios = [_ratio(row.carina, row.vela) for row in valid]
    worst = valid[ratios.index(max(ratios))]
    totals = sum(row.carina for row in valid), sum(row.vela for row in valid)
    mean = _ratio(*totals) if totalled else statistics.geometric_mean(ratios)
    name = f"{worst.model} on {worst.board}" if len({r.board for r in rows}) > 1 else worst.model
    return Summary(mean, max(ratios), name, *totals, len(valid), len(rows) - len(valid))


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 or value == int(value) else f"{value:#.3g}"


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Returns a table that also reads well as text. All columns but the first align right."""
    widths = [max(4, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(
        "| " + " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) + " |"
        for first, *rest in (header, rule, *rows)
    )


def tally(counts: Counter[str]) -> str:
    """Returns how often each verdict fell, in one line."""
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.items())


def model_table(rows: Sequence[Row]) -> str:
    """Returns the table by model."""
    valid = [row for row in rows if row.error is None]
    details = list(valid[0].details) if valid else []
    cells = [
        [row.model, _number(row.carina), _number(row.vela), f"{_ratio(row.carina, row.vela):.3f}"]
        + [_number(row.details[name]) for name in details]
        for row in valid
    ]
    return markdown(["Model", "Carina", "Vela", "Ratio", *details], cells)


def summary_line(title: str, summary: Summary, totalled: bool) -> list[str]:
    """Returns one line of the summary, under `SUMMARY_HEADER`."""
    totals = f" ({summary.carina_total:.0f} / {summary.vela_total:.0f})" if totalled else ""
    count = f"{summary.models}" + (f", {summary.failed} FAILED" if summary.failed else "")
    worst = f"{summary.worst_model}: {summary.worst_ratio:.3f}"
    return [title, f"{summary.ratio:.3f}{totals}", worst, count]


SUMMARY_HEADER = ("Carina / Vela", "Geometric mean", "Worst", "Cases")
