"""Runs kernels in a process of their own, because a failed check in one aborts its process.

    with isolated():
        double = make(Multiplier, 2)    # Built in the other process,
    double(21)                          # and called there.

Each thread has one such process, which serves all its calls and takes a Python's start-up once.
So an abort costs no other thread anything. The next call starts another, in which its function is
built anew and has lost any state.
"""

import itertools
import os
import pickle
import select
import signal
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from carina.child import Child, ChildEndedError, receive, send
from carina.errors import LiteRtError

Function = TypeVar("Function", bound=Callable[..., Any])

_wanted = ContextVar("isolated", default=False)
_of_thread = threading.local()
_numbers = itertools.count()


@contextmanager
def isolated() -> Iterator[None]:
    """Within this, `make` builds its functions in the other process."""
    before = _wanted.set(True)
    try:
        yield
    finally:
        _wanted.reset(before)


def make(build: Callable[..., Function], *arguments: object) -> Function:
    """Returns `build(*arguments)`, or if `isolated` a function that stands for it."""
    return cast(Function, _Remote((build, arguments))) if _wanted.get() else build(*arguments)


class _Worker(Child):
    def __init__(self) -> None:
        paths = os.pathsep.join(os.path.abspath(path) for path in sys.path)  # noqa: PTH100
        # No kernel uses NumPy's threads, which take long to start.
        environment = os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"}
        super().__init__([sys.executable, "-P", "-m", __name__], environment=environment)
        #: The functions that it holds, and those of them that nothing stands for any more.
        self.built: set[int] = set()
        self.dropped: list[int] = []


def _explain(ended: ChildEndedError) -> str:
    if ended.exit_code == -signal.SIGABRT:
        return "one of its kernels aborted, as they do on scales or shapes outside their range"
    if ended.exit_code < 0:
        return f"its process was ended by a signal: {signal.strsignal(-ended.exit_code)}"
    return f"its process failed: {ended.errors.strip()}"


class _Remote:
    def __init__(self, recipe: tuple[Callable[..., object], tuple[object, ...]]) -> None:
        self._recipe, self._number = recipe, next(_numbers)
        self._ask(None)

    def __call__(self, *arguments: object) -> object:
        return self._ask(arguments)

    def _ask(self, arguments: tuple[object, ...] | None) -> object:
        worker: _Worker | None = getattr(_of_thread, "worker", None)
        if worker is None or not worker.usable:
            worker = _of_thread.worker = _Worker()
        recipe = None if self._number in worker.built else self._recipe
        if recipe:
            worker.built.add(self._number)
            weakref.finalize(self, worker.dropped.append, self._number)
        dropped = [worker.dropped.pop() for _ in range(len(worker.dropped))]
        worker.built.difference_update(dropped)
        try:
            reply = worker.ask(pickle.dumps((dropped, self._number, recipe, arguments)))
        except ChildEndedError as ended:
            raise LiteRtError(f"LiteRT cannot run the model: {_explain(ended)}") from None
        result, error = pickle.loads(reply)
        if error:
            raise error
        return result


def _end_with_caller() -> None:
    """A kernel may run for long, or in a WHILE for ever, after the caller has been killed."""
    poll = select.poll()
    poll.register(sys.stdin, select.POLLHUP)
    poll.poll()
    os._exit(0)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the caller to act on.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A kernel may print.
    threading.Thread(target=_end_with_caller, daemon=True).start()
    functions: dict[int, Callable[..., object]] = {}
    while True:
        dropped, number, recipe, arguments = pickle.loads(receive(sys.stdin.buffer))
        for each in dropped:
            functions.pop(each, None)
        try:
            if recipe:
                functions[number] = recipe[0](*recipe[1])
            reply = pickle.dumps(
                (None if arguments is None else functions[number](*arguments), None)
            )
        except Exception as error:
            reply = pickle.dumps((None, error))
        send(replies, reply)


if __name__ == "__main__":
    _serve()
