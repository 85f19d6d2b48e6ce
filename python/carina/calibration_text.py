"""A calibration's result as text: a summary for people, and the new board file."""

import json
import math
import os
from pathlib import Path
from typing import Any

from carina.calibration import Fit, Setup


def summary(fit: Fit) -> str:
    """Returns the fit as text for people."""
    width = max(len(each.key) for each in fit.parameters)
    lines = [f"{'Parameter':<{width}}  {'Before':>9}  {'Fitted':>9}  Standard error"]
    for each, value, doubt in zip(fit.parameters, fit.values, fit.doubts, strict=True):
        verdict = f"{doubt - 1:.1%}"
        if each.key in fit.undetermined:
            why = "other parameters, or noise, explain the rows as well"
            verdict = f"not determined: {'no row depends on it' if doubt == math.inf else why}"
        lines.append(f"{each.key:<{width}}  {each.start:>9.5g}  {value:>9.5g}  {verdict}")
    lines += ["", f"Error of the {fit.model} model, over {len(fit.before)} rows:"]
    for label, errors in (
        ("before", fit.before),
        ("fitted", fit.after),
        ("held out", fit.held_out),
    ):
        if errors is None:
            lines.append(f"  {label:<9} unknown: there is no row to leave out")
        else:
            lines.append(
                f"  {label:<9} mean {abs(errors).mean():.1%}, worst {abs(errors).max():.1%}"
            )
    return "\n".join(lines)


def board_text(setup: Setup, fit: Fit, path: Path) -> str:
    """Returns the board file that is to lie at `path`: the old board, with the fitted values."""
    is_file = any(mark in setup.board for mark in "./")
    base = f"./{os.path.relpath(setup.board, path.parent)}" if is_file else setup.board
    values = {each.key: str(v) for each, v in zip(fit.parameters, fit.values, strict=True)}
    for key in fit.undetermined:
        values[key] += "  # The measurements do not determine this."
    if any(key.startswith("performance.") for key in values):
        values = {"performance.judge.use": json.dumps(fit.model)} | values
    tree: dict[str, Any] = {}
    for key, value in (setup.keyed_settings | values).items():
        *parents, last = key.split(".")
        node = tree
        for parent in parents:
            node = node.setdefault(parent, {})
        node[last] = value

    def lines_of(node: dict[str, Any], indent: str) -> list[str]:
        return [
            line
            for key, value in node.items()
            for line in (
                [f"{indent}{key}:", *lines_of(value, indent + "  ")]
                if isinstance(value, dict)
                else [f"{indent}{key}: {value}"]
            )
        ]

    head = [f"# Fitted by `carina calibrate` to {len(fit.before)} measurements.", "version: 1"]
    extends = f"extends: {json.dumps(base, ensure_ascii=False)}"
    return "\n".join([*head, extends, *lines_of(tree, ""), ""])
