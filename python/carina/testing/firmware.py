"""Builds the sources of --emit-c for this PC, and runs them with the simulator as the NPU.

firmware = CFirmware(folder)
firmware.call("net_carina_init")
firmware.call("net_carina_self_test")
"""

import ctypes
import subprocess
from collections.abc import Sequence
from pathlib import Path

from carina.errors import CarinaError
from carina.testing.driver import Driver

#: What the sources use of Arm's header.
DRIVER_HEADER = """
#include <stddef.h>
#include <stdint.h>
struct ethosu_driver { void* device; };
int ethosu_init(struct ethosu_driver*, void*, const void*, size_t, uint32_t, uint32_t);
void ethosu_irq_handler(struct ethosu_driver*);
struct ethosu_driver* ethosu_reserve_driver(void);
void ethosu_release_driver(struct ethosu_driver*);
int ethosu_invoke_v3(struct ethosu_driver*, const void*, int, uint64_t*, const size_t*, int, void*);
void ethosu_inference_begin(struct ethosu_driver*, void*);
void ethosu_inference_end(struct ethosu_driver*, void*);
"""
#: Its counter reads `counted_cycles` once it has been set up.
COUNTER_HEADER = """
extern uint32_t counted_cycles, counter_setup;
#define ETHOSU_PMU_Enable(driver) ((void)driver, counter_setup = 1)
#define ETHOSU_PMU_Disable(driver) (counter_setup = 0)
#define ETHOSU_PMU_Set_EVTYPER(driver, number, event) (counter_setup |= 2)
#define ETHOSU_PMU_EVCNTR_ALL_Reset(driver) (counted_cycles = 0)
#define ETHOSU_PMU_CNTR_Enable(driver, mask) (counter_setup |= 4)
#define ETHOSU_PMU_Get_EVCNTR(driver, n) ((void)driver, counter_setup == 7 ? counted_cycles : 0)
"""
#: The NPU is whatever `npu` points to.
DRIVER_SOURCE = """
#include "ethosu_driver.h"
int (*npu)(const void*, int, uint64_t*, const size_t*, int);
void (*flushed)(const void*, size_t);
uint32_t counted_cycles, counter_setup;
#define HOOK(f) __attribute__((weak)) void f(struct ethosu_driver* d, void* u) { (void)d, (void)u; }
HOOK(ethosu_inference_begin)
HOOK(ethosu_inference_end)
static struct ethosu_driver the_driver, *unreserved = &the_driver;
int ethosu_init(struct ethosu_driver* d, void* a, const void* f, size_t n, uint32_t s, uint32_t p) {
    return (void)d, (void)a, (void)f, (void)n, (void)s, (void)p, 0;
}
void ethosu_irq_handler(struct ethosu_driver* driver) { (void)driver; }
struct ethosu_driver* ethosu_reserve_driver(void) {
    struct ethosu_driver* driver = unreserved;
    unreserved = NULL;
    return driver;
}
void ethosu_release_driver(struct ethosu_driver* driver) { unreserved = driver; }
int ethosu_invoke_v3(struct ethosu_driver* driver, const void* payload, int size, uint64_t* bases,
                     const size_t* sizes, int count, void* user) {
    ethosu_inference_begin(driver, user);
    const int result = driver == &the_driver && npu ? npu(payload, size, bases, sizes, count) : -1;
    ethosu_inference_end(driver, user);
    return result;
}
"""
STRICT_C = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]

_Words = ctypes.POINTER(ctypes.c_uint64)
_Npu = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, _Words, _Words, ctypes.c_int)
_Flush = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t)


class CFirmware:
    """The C files of a folder, as a library."""

    def __init__(self, folder: Path, flags: Sequence[str] = ()) -> None:
        (folder / "ethosu_driver.h").write_text(
            DRIVER_HEADER + "extern void (*flushed)(const void*, size_t);"
        )
        (folder / "pmu_ethosu.h").write_text(COUNTER_HEADER)
        (folder / "driver.c").write_text(DRIVER_SOURCE)
        library = folder.absolute() / "firmware.so"
        command = ["cc", *STRICT_C, "-shared", "-fPIC", "-DCARINA_FLUSH_CACHE=flushed", *flags]
        done = subprocess.run(
            [*command, "-o", library, *folder.glob("*.c")],
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode != 0:
            raise CarinaError(f"the sources do not build: {done.stderr}")
        self.library, self.driver = ctypes.CDLL(str(library)), Driver()
        #: Each stretch of addresses that was flushed from the cache, and None for each run.
        self.events: list[range | None] = []
        #: Why the last run failed.
        self.failure: CarinaError | None = None
        self._hooks = {"npu": _Npu(self._run), "flushed": _Flush(self._flush)}
        for name, hook in self._hooks.items():
            ctypes.c_void_p.in_dll(self.library, name).value = ctypes.cast(
                hook, ctypes.c_void_p
            ).value

    def call(self, function: str, *addresses: int) -> int:
        """Calls a function that takes only pointers, and returns its result as an int."""
        prototype = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * len(addresses))
        return int(prototype((function, self.library))(*addresses))

    def address_of(self, array: str) -> int:
        """Returns where one of the sources' arrays lies."""
        return ctypes.addressof(ctypes.c_uint8.in_dll(self.library, array))

    def _flush(self, start: int, size: int) -> None:
        self.events.append(range(start, start + size))

    def _run(
        self, payload: int, size: int, bases: Sequence[int], sizes: Sequence[int], count: int
    ) -> int:
        self.events.append(None)
        try:
            self.driver.invoke((payload, size), [(bases[i], sizes[i]) for i in range(count)])
        except CarinaError as error:
            self.failure = error
            return -1
        return 0
