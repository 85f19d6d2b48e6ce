"""Fits a board's memory figures, or a performance model's parameters, to measured cycles."""

import json
import math
import os
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from carina import in_process
from carina.api import estimate
from carina.errors import CarinaError

from carina import _native  # isort: skip  # `in_process` has found it.

Vector = NDArray[np.float64]

#: The figures of a port that can be fitted, each with its least and most.
_PORT_FIGURES = {
    "clock_scale": (1e-4, 16.0),
    "read_latency": (0.0, 65_536.0),
    "write_latency": (0.0, 65_536.0),
}
#: A change of a parameter by a factor of e costs as much as this error on one row. It keeps the
#: parameters of which the rows say nothing where they are.
_PULL = 0.002
#: No model follows a board more closely than this, however well a few rows happen to fit.
_LEAST_NOISE = 0.005
#: A parameter is undetermined if its standard error is above this factor.
_MOST_DOUBT = 1.25
#: The optimiser's steps are relative to its variables, so they are kept away from 0.
_ORIGIN = 10.0


@dataclass(frozen=True)
class Row:
    """A compiled file, and the cycles that it took."""

    file: Path
    cycles: float


@dataclass(frozen=True)
class Parameter:
    """A key of a board, which is fitted on a logarithmic scale."""

    key: str
    start: float
    least: float
    most: float
    whole: bool

    @property
    def _shift(self) -> float:
        """Lets the value reach 0, and makes a step of a tenth change a small whole number."""
        return 10.0 if self.whole else 0.0 if self.least > 0 else max(abs(self.start) / 4, 0.01)

    def value_at(self, place: float) -> float:
        """Returns the value at a place on the scale, on which 0 is `start`."""
        value = (self.start + self._shift) * math.exp(place) - self._shift
        value = min(max(value, self.least), self.most)
        return round(value) if self.whole else float(f"{value:.5g}")

    def place_of(self, value: float) -> float:
        """The inverse of `value_at`."""
        return math.log((value + self._shift) / (self.start + self._shift))


@dataclass(frozen=True)
class Fit:
    """The result of `calibrate`. Errors are relative, one for each row."""

    model: str
    parameters: list[Parameter]
    values: list[float]
    #: For each parameter, the factor by which it may be off; infinite if no row depends on it.
    doubts: list[float]
    before: Vector
    after: Vector
    #: Each row's error by a fit that did not see it. None if there is only one row.
    held_out: Vector | None

    @property
    def undetermined(self) -> list[str]:
        """The keys that the rows do not pin down."""
        pairs = zip(self.parameters, self.doubts, strict=True)
        return [parameter.key for parameter, doubt in pairs if doubt > _MOST_DOUBT]


@dataclass(frozen=True)
class Setup:
    """The configuration that is to be fitted."""

    board: str
    pipeline: str = "speed"
    settings: Sequence[str] = ()

    @property
    def keyed_settings(self) -> dict[str, str]:
        """The value of each KEY=VALUE."""
        return dict(setting.partition("=")[::2] for setting in self.settings)

    def read_rows(self, files: Sequence[Path], measured: Path) -> list[Row]:
        """Matches a CSV file's rows with compiled files, as `carina compare --measured` does."""
        paths = [each for path in files for each in _compiled_files_at(path)]
        flags = [f"--set={setting}" for setting in self.settings]
        flags += [f"--board={self.board}", f"--pipeline={self.pipeline}", "--model=roofline"]
        with tempfile.TemporaryDirectory(prefix="carina-") as folder:
            report = Path(folder, "report.json")
            in_process.run("compare", *paths, *flags, f"--measured={measured}", "-o", report)
            totals = json.loads(report.read_bytes())["totals"]
        rows = []
        for path, total in zip(paths, totals, strict=True):
            if total.get("measured_cycles") is None:
                continue
            if total["variant"] != "as compiled":
                raise CarinaError(f"{path} is not compiled; give the files that were measured")
            rows.append(Row(path, total["measured_cycles"]))
        return rows

    def parameters(self, wanted: Sequence[str]) -> tuple[str, list[Parameter]]:
        """Returns the model's name, and the parameters of those keys or groups of keys."""
        try:
            target, model, options = _native.describe(self.board, self.pipeline, self.settings)
        except _native.Error as error:
            raise CarinaError(str(error)) from None
        known = [
            Parameter(
                f"memory.axi{index}.{name}", getattr(port, name), *limits, name != "clock_scale"
            )
            for index, port in enumerate(target.memory.ports)
            for name, limits in _PORT_FIGURES.items()
        ]
        known += [
            Parameter(f"performance.judge.{name}", value, least or 0, most or 1e12, whole)
            for name, (value, least, most) in options.items()
            if isinstance(value, int | float) and not isinstance(value, bool) and value >= 0
            for whole in [isinstance(value, int)]
        ]
        chosen: dict[str, Parameter] = {}
        for word in wanted:
            name = "performance.judge" if word == "model" else word
            found = {each.key: each for each in known if f".{name}." in f".{each.key}."}
            if not found:
                keys = ", ".join(each.key for each in known)
                raise CarinaError(f"--fit {word}: there is no such figure; there are {keys}")
            chosen |= found
        return model, list(chosen.values())


def _compiled_files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path.absolute()]
    found = [each.absolute() for each in path.iterdir() if each.suffix in (".tflite", ".npz")]
    if not found:
        raise CarinaError(f"the folder {path} has no .tflite or .npz file")
    return sorted(found)


def _solve(
    parameters: Sequence[Parameter], errors_at: Callable[[Vector], Vector]
) -> tuple[Vector, Vector]:
    """Returns the best places, and there the slope of each row's error by each parameter."""
    count = len(parameters)
    least = np.array([each.place_of(each.least) for each in parameters])
    most = np.array([each.place_of(each.most) for each in parameters])
    steps = np.array([0.1 if each.whole else 0.03 for each in parameters])
    result = least_squares(
        lambda x: np.concatenate([errors_at(x - _ORIGIN), _PULL * (x - _ORIGIN)]),
        np.full(count, _ORIGIN),
        bounds=(_ORIGIN + least - 0.01, _ORIGIN + most + 0.01),
        diff_step=steps / _ORIGIN,
        x_scale=1 / _ORIGIN,
        xtol=1e-4,
        ftol=1e-3,
        max_nfev=30,
    )
    return result.x - _ORIGIN, result.jac[:-count]


def _doubts(slopes: Vector, errors: Vector) -> list[float]:
    spare_rows = max(len(errors) - np.linalg.matrix_rank(slopes), 1)
    noise = max(math.sqrt(float(errors @ errors) / spare_rows), _LEAST_NOISE)
    variances = np.diag(np.linalg.inv(slopes.T @ slopes + 1e-12 * np.eye(slopes.shape[1])))
    spreads = noise * np.sqrt(np.abs(variances))
    return [math.exp(each) if each < 10 else math.inf for each in spreads]


def calibrate(setup: Setup, rows: Sequence[Row], keys: Sequence[str], folds: int = 4) -> Fit:
    """Fits the keys by least squares on the logarithm of the cycles, and cross-validates that."""
    model, parameters = setup.parameters(keys)
    given = setup.keyed_settings

    def values_at(places: Vector) -> tuple[float, ...]:
        return tuple(each.value_at(at) for each, at in zip(parameters, places, strict=True))

    @cache
    def error_of(row: Row, values: tuple[float, ...]) -> float:
        settings = given | {each.key: str(v) for each, v in zip(parameters, values, strict=True)}
        timed = estimate(row.file, board=setup.board, pipeline=setup.pipeline, settings=settings)
        return math.log(max(timed.cycles, 1) / row.cycles)

    with ThreadPoolExecutor(os.cpu_count()) as pool:

        def errors_of(some: Sequence[Row]) -> Callable[[Vector], Vector]:
            return lambda at: np.array(list(pool.map(error_of, some, [values_at(at)] * len(some))))

        before = errors_of(rows)(np.zeros(len(parameters)))
        places, slopes = _solve(parameters, errors_of(rows))
        after = errors_of(rows)(places)
        folds, held_out = min(folds, len(rows)), np.zeros(len(rows))
        for fold in range(folds if folds > 1 else 0):
            seen = [row for number, row in enumerate(rows) if number % folds != fold]
            held_out[fold::folds] = errors_of(rows[fold::folds])(
                _solve(parameters, errors_of(seen))[0]
            )
    return Fit(
        model,
        parameters,
        list(values_at(places)),
        _doubts(slopes, after),
        np.expm1(before),
        np.expm1(after),
        np.expm1(held_out) if folds > 1 else None,
    )
