"""Finds a wrong layer from what its jobs stored, whether or not the outputs show it.

Stripes, layouts and moved transposes shuffle a tensor's bytes, so places cannot be compared. But a
command stream treats every inference alike. So each byte is known by its *history*: the values that
it had in each inference, hashed to one number. A byte that was 3, 200 and 17 in a job is right if
the source has a byte that was 3, 200 and 17. The more inferences, the rarer a match by chance.

The rule is that what a job *hands on*, to another layer or to the CPU, are bytes of one tensor of
the source. Any tensor will do, since a job may have later operators fused into it. The job may
store only a part of it, or a part that another job stores too. What a layer alone reads, such as
a partial sum, is its own business. And a layer that stores the whole of its own tensor is right
whatever else it hands on, which leaves a pass free to split an operator into several.

Nothing here knows a model format or a chip.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]

# Any large odd number: a change in a single inference then always changes the hash.
_MULTIPLIER = np.uint32(0x9E3779B1)
# So many bytes are looked up first, which rules most tensors out.
_PROBE_BYTES = 32


class Histories(dict[int, Array]):
    """The history of each byte of some numbered arrays. One whose size changes is left out."""

    def __init__(self) -> None:
        super().__init__()
        self._resized: set[int] = set()

    def extend(self, number: int, values: Array) -> None:
        """Adds an array's values in one more inference."""
        now = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
        if number in self._resized:
            return
        if number not in self:
            self[number] = now.astype(np.uint32)
        elif self[number].size == now.size:
            self[number] *= _MULTIPLIER
            self[number] += now
        else:
            self._resized.add(number)
            del self[number]


@dataclass(frozen=True)
class Layer:
    """An operator of the source."""

    type: str
    name: str
    position: int
    inputs: Sequence[int]
    outputs: Sequence[int]

    def __str__(self) -> str:
        return f"{self.type} {self.name!r}, operator {self.position} of the source"


@dataclass(frozen=True)
class Stored:
    """The histories of what one layer of the compiled model stored, job by job."""

    name: str
    jobs: list[Array] = field(default_factory=list)
    handed_on: list[Array] = field(default_factory=list)
    #: It is a tensor that the CPU sees, which does not tell the layers that made it apart.
    whole_tensor: bool = False


@dataclass(frozen=True)
class Fault:
    """Where the compiled model first goes wrong."""

    layer: Layer
    #: The layers at which the difference can have begun, as far as the stores tell.
    origins: list[Layer]
    #: Whether it may be a layer before `layer`.
    uncertain: bool

    def __str__(self) -> str:
        doubt = ", or one before it whose result the file does not show" if self.uncertain else ""
        return f"{self.layer}{doubt}"


def _joined(parts: Iterable[Array]) -> Array:
    return np.sort(np.concatenate([np.zeros(0, np.uint32), *parts]))


def _has_each(whole: Array, part: Array) -> bool:
    """Whether each value of `part` is in `whole`, which is sorted."""
    return bool((whole.take(whole.searchsorted(part), mode="clip") == part).all())


def _has_all(whole: Array, part: Array) -> bool:
    """Whether each value is in `whole` at least as often as in `part`. Both are sorted."""
    if part.size > whole.size:
        return False
    places = whole.searchsorted(part) + np.arange(part.size) - part.searchsorted(part)
    return bool(places.max() < whole.size and (whole[places] == part).all())


class Source:
    """A source model's layers, and the histories of its tensors."""

    def __init__(self, layers: list[Layer], names: dict[int, str], histories: Histories) -> None:
        """`names` are the tensors'; they need not be unique."""
        self.layers = layers
        self.tensors = {index: np.sort(each) for index, each in histories.items() if each.size}
        self.makers = {index: layer for layer in layers for index in layer.outputs}
        self.readers: dict[int, list[Layer]] = defaultdict(list)
        #: The tensors that a layer or a tensor of the compiled model may stand for, by its name.
        self.named: dict[str, list[int]] = defaultdict(list)
        for layer in layers:
            for index in layer.inputs:
                self.readers[index].append(layer)
            for index in layer.outputs:
                for name in {layer.name, names[index]} if index in self.tensors else ():
                    self.named[name].append(index)
        self._by_content: dict[int, list[int]] = defaultdict(list)
        for index, history in self.tensors.items():
            self._by_content[hash(history.tobytes())].append(index)

    def equal_to(self, history: Array) -> list[int]:
        """Returns the tensors of exactly those sorted histories."""
        return self._by_content.get(hash(history.tobytes()), [])

    def holders(self, jobs: Sequence[Array], near: int) -> list[int] | None:
        """Returns tensors of which each job is a part of one; None if there are none."""
        position = self.makers[near].position
        distances = {index: abs(x.position - position) for index, x in self.makers.items()}
        order = sorted(self.tensors, key=lambda index: distances.get(index, position))
        found: list[int] = []
        for job in filter(len, jobs):
            probe, ordered = job[:: max(1, job.size // _PROBE_BYTES)], np.sort(job)
            for index in [*found, *order]:
                tensor = self.tensors[index]
                if _has_each(tensor, probe) and _has_all(tensor, ordered):
                    found += [] if index in found else [index]
                    break
            else:
                return None
        return found


class Inspection:
    """What a compiled model's stores say about each tensor of its source."""

    def __init__(self, source: Source, stored: Sequence[Stored], unnamed: Sequence[Array]) -> None:
        """`stored` is in the order of running. `unnamed` are stores of no known layer."""
        self._source = source
        self._stored = [each for each in stored if source.named.get(each.name)]
        #: The tensors that the file stores, with the right values. Only those before a fault.
        self.right: set[int] = set()
        if (anywhere := _joined(unnamed)).size:
            self.right = {i for i, each in source.tensors.items() if _has_all(anywhere, each)}
        #: Whether a layer passed that hands on enough for its tensor, and yet not just a tensor.
        #: It may store some values twice; in few inferences it may also have passed by chance.
        self.unsure = False
        self._wrong = next((each for each in self._stored if not self._passes(each)), None)

    @property
    def ok(self) -> bool:
        """Whether no layer is found wrong."""
        return self._wrong is None

    def _passes(self, stored: Stored) -> bool:
        source, own = self._source, self._source.named[stored.name]
        handed_on = _joined(stored.handed_on)
        if equal := source.equal_to(handed_on):
            self.right.update(equal)
            return True
        everything = _joined(stored.jobs)
        whole = [index for index in own if _has_all(everything, source.tensors[index])]
        holders = whole or source.holders(stored.handed_on, own[0])
        if holders is None:
            return False
        surplus = handed_on.size - source.tensors[own[0]].size
        if surplus == 0 or (surplus > 0 and not whole):
            self.unsure = True
        else:
            self.right.update(holders)
        return True

    def first_fault(self, wrong_outputs: Collection[int] = ()) -> Fault | None:
        """Returns the first wrong layer, given also the source's outputs that differ."""
        source = self._source
        named = source.named[self._wrong.name] if self._wrong else []
        inner = sorted(named, key=lambda index: index in self.right)[:1]
        made = [index for index in [*inner, *wrong_outputs] if index in source.makers]
        if not made:
            return None
        first = min(made, key=lambda index: source.makers[index].position)
        layer = source.makers[first]
        suspects = self._unseen_up_to(layer)
        if first not in inner or (self._wrong and self._wrong.whole_tensor):
            # Jobs that write straight into such a tensor hand nothing to another layer.
            writer = next(filter(self._stores_something_else, suspects), None)
            if writer is None:
                return Fault(layer, self._with_fused(suspects[0]), len(suspects) > 1)
            layer, suspects = writer, self._unseen_up_to(writer)
        return Fault(layer, [*suspects, *self._with_fused(layer)], len(suspects) > 1)

    def _unseen_up_to(self, last: Layer) -> list[Layer]:
        """Returns a layer and those between it and the tensors that are right, in order."""
        wanted, found = set(last.outputs), []
        for layer in reversed(self._source.layers[: last.position + 1]):
            if wanted.intersection(layer.outputs):
                wanted.update(set(layer.inputs) - self.right)
                found.append(layer)
        return found[::-1]

    def _stores_something_else(self, layer: Layer) -> bool:
        return not self.right.intersection(layer.outputs) and any(
            self._source.holders(each.jobs, self._source.named[each.name][0]) is None
            for each in self._stored
            if each.name == layer.name and not each.whole_tensor
        )

    def _with_fused(self, layer: Layer) -> list[Layer]:
        """Returns a layer, and its readers that have no jobs of their own."""
        busy = {each.name for each in self._stored if not each.whole_tensor}
        readers = (each for index in layer.outputs for each in self._source.readers[index])
        return [layer, *(each for each in readers if each.name not in busy)]
