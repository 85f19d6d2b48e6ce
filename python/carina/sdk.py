"""Schedulers and performance models in Python.

    class Staged(sdk.Scheduler):
        name = "staged"

        def schedule(self, problem: sdk.Problem) -> sdk.Schedule:
            schedule = problem.baseline()
            for task, choice in zip(problem.workload().tasks, schedule.tasks):
                choice.staged = task.on_npu()
            return schedule

List the file under a pipeline's `plugins:`, or pass `scheduler=Staged()` to `carina.compile`.
The types are those of the C++ SDK, whose headers describe each field.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, SupportsFloat, TypeVar, cast

from carina import in_process  # noqa: F401  # It finds the module below.
from carina._native import (
    Access,
    Block,
    Buffer,
    BufferChoice,
    BufferRole,
    Cause,
    Chip,
    ConstantRole,
    Cost,
    Evaluation,
    Event,
    EventTime,
    Group,
    Job,
    Kernel,
    Layout,
    Load,
    LoadMode,
    Memory,
    MemoryMode,
    MemorySystem,
    Order,
    Port,
    Problem,
    Schedule,
    ScheduleError,
    Shape4,
    StepKind,
    StepName,
    Strips,
    Target,
    Task,
    TaskChoice,
    TaskCost,
    TaskKind,
    Tiling,
    TimedStep,
    Timing,
    Transfer,
    Upscale,
    View,
    Wait,
    Workload,
)

# fmt: off
__all__ = [
    "Access",
    "Block",
    "Buffer",
    "BufferChoice",
    "BufferRole",
    "Cause",
    "Chip",
    "ConstantRole",
    "Cost",
    "Evaluation",
    "Event",
    "EventTime",
    "Group",
    "Job",
    "Kernel",
    "Layout",
    "Load",
    "LoadMode",
    "Memory",
    "MemoryMode",
    "MemorySystem",
    "Order",
    "PerformanceModel",
    "Port",
    "Problem",
    "Schedule",
    "ScheduleError",
    "Scheduler",
    "Shape4",
    "StepKind",
    "StepName",
    "Strips",
    "Target",
    "Task",
    "TaskChoice",
    "TaskCost",
    "TaskKind",
    "Tiling",
    "TimedStep",
    "Timing",
    "Transfer",
    "Upscale",
    "View",
    "Wait",
    "Workload",
    "option",
]
# fmt: on

_Value = TypeVar("_Value", bool, int, float, str, list[str])


@dataclass(frozen=True)
class Option:
    """What `option` declares. Until the attribute is set, it reads as its default."""

    default: Any
    help: str
    choices: Sequence[str]
    minimum: float | None
    maximum: float | None

    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else self.default


def option(
    default: _Value,
    help: str,
    *,
    choices: Sequence[str] = (),
    minimum: float | None = None,
    maximum: float | None = None,
) -> _Value:
    """Declares a class attribute that a pipeline may set. It has the type of its default."""
    is_list = isinstance(default, list) and all(isinstance(each, str) for each in default)
    if not (is_list or isinstance(default, bool | int | float | str)):
        raise TypeError(f"an option is a bool, int, float, str or list of str, not {default!r}")
    return cast(_Value, Option(default, help, choices, minimum, maximum))


class Scheduler:
    """Decides the order, the groups and the stripes. The host checks what it returns."""

    #: What a pipeline calls it. By default, the name of the class.
    name: str = ""
    #: Of the schedules for two lowerings of a model, keep the smaller and not the quicker.
    minimises_memory: bool = False
    #: If not 0, the smaller may take at most so many times the fewest cycles that were judged.
    most_slowdown: float = 0
    #: The chip and its memories. The host sets this, and the options, after `__init__`.
    target: Target

    def schedule(self, problem: Problem) -> Schedule:
        """Returns the best schedule that fits the budget, or else the smallest."""
        raise NotImplementedError(f"{type(self).__name__} must define schedule(problem)")


class PerformanceModel:
    """Prices jobs. Define `cost`, or `costs` to price many at once.

    A call of the NPU takes the jobs' cycles, with transfers running beside them. To time it in
    another way, define `time(self, trace: list[Event]) -> Timing`.
    """

    #: What a pipeline calls it. By default, the name of the class.
    name: str = ""
    #: False for a model that has only `time`, and so can judge and not guide a search.
    can_guide: bool = True
    #: The chip and its memories. The host sets this, and the options, after `__init__`.
    target: Target

    def cost(self, job: Job) -> Cost | SupportsFloat:
        """Returns the cost, or just the cycles, of one job with the ports to itself."""
        if type(self).costs is PerformanceModel.costs:
            raise NotImplementedError(f"{type(self).__name__} must define cost(job) or costs(jobs)")
        (answer,) = self.costs([job])
        return answer

    def costs(self, jobs: Sequence[Job]) -> Iterable[Cost | SupportsFloat]:
        """Returns `cost` for each. A search asks about all of a job's blocks in one call."""
        return [self.cost(job) for job in jobs]

    def transfer_cost(self, transfer: Transfer) -> Cost | SupportsFloat:
        """Returns the cost of a copy. By default, that of the slower port at its full rate."""
        busy = [0.0, 0.0]
        for memory in (transfer.source, transfer.destination):
            busy[self.target.memory.port_index(memory)] += self.cycles_to_move(
                transfer.size_bytes, memory
            )
        return Cost(max(busy), Cause.TRANSFER_WAIT, busy)

    def cycles_to_move(self, size_bytes: float, memory: Memory) -> float:
        """Returns for how long so many bytes keep the port of `memory` busy."""
        rate = self.target.chip.beat_bytes * self.target.memory.port(memory).clock_scale
        return size_bytes / rate
