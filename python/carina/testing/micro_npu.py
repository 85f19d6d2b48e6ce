"""The `ethos-u` kernel for TFLite Micro, with the simulator where the driver would be.

It takes from the arena what the real kernel takes, and gives the NPU only what the real one does:
the addresses that the runtime chose for the operator's tensors.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from carina import tflite
from carina.errors import CarinaError
from carina.testing.driver import Driver, bytes_at
from carina.testing.micro_library import Library
from carina.tflite import Model, Operator, Subgraph

# An operator's inputs are the commands, the constants, two scratch tensors and then the real ones.
_SCRATCH, _FIRST_OPERAND = 2, 4
_KERNEL_DATA_BYTES = 12


@dataclass
class _Call:
    graph: Subgraph
    offsets: list[int]
    operator: Operator
    #: The working buffers for the table of base addresses and for that of sizes.
    tables: list[int] = field(default_factory=list)

    @property
    def tensors(self) -> list[int]:
        return [*self.operator.inputs, *self.operator.outputs]


class NpuKernel:
    """Registers itself with a library's resolver."""

    def __init__(self, library: Library, model: Model) -> None:
        self._library = library
        self.driver = Driver()
        #: Why the last call failed. An exception cannot pass through the runtime.
        self.failure: CarinaError | None = None
        # The runtime initialises the operators in the file's order.
        self._waiting = [
            _Call(graph, offsets, operator)
            for graph, offsets in zip(model.subgraphs, tflite.arena_offsets(model), strict=True)
            for operator in graph.operators
            if tflite.operator_type(model, operator) == tflite.NPU_OPERATOR
        ]
        self._calls: dict[int, _Call] = {}
        library.add_kernel(tflite.NPU_OPERATOR, self._init, self._prepare, self._invoke)

    def _init(self, context: int) -> int:
        address = self._library.allocate_persistent(context, _KERNEL_DATA_BYTES)
        self._calls[address] = self._waiting.pop(0)
        return address

    def _prepare(self, context: int, node: int) -> int:
        address = self._library.kernel_data(node)
        call = self._calls[address]
        size = 8 * len(call.tensors)
        call.tables = [self._library.request_working_buffer(context, size) for _ in range(2)]
        return int(address == 0 or -1 in call.tables)

    def _invoke(self, context: int, node: int) -> int:
        address = self._library.kernel_data(node)
        try:
            self._run(context, self._calls[address])
        except Exception as error:
            self.failure = CarinaError(f"the NPU's call failed: {error}")
            return 1
        return 0

    def _run(self, context: int, call: _Call) -> None:
        tensors = [call.graph.tensors[index] for index in call.tensors]
        addresses = [self._library.tensor_address(context, index) for index in call.tensors]
        counts = [math.prod(tensor.shape) for tensor in tensors]
        for table, entries in zip(call.tables, (addresses[1:], counts[1:]), strict=True):
            place = bytes_at(self._library.working_buffer(context, table), 8 * len(entries))
            place.view(np.uint64)[:] = entries
        self._check(call, addresses)
        payload, *bases = zip(addresses, counts, strict=True)
        self.driver.invoke(payload, bases)

    def _check(self, call: _Call, addresses: list[int]) -> None:
        """The commands need the plan to be kept."""
        origin = addresses[_SCRATCH] - call.offsets[call.tensors[_SCRATCH]]
        for position, (index, address) in enumerate(zip(call.tensors, addresses, strict=True)):
            name, offset = tflite.name_of(call.graph.tensors[index]), call.offsets[index]
            if position >= _FIRST_OPERAND and offset >= 0 and address != origin + offset:
                raise CarinaError(f"{name!r} is planned at {offset} and lies at {address - origin}")
