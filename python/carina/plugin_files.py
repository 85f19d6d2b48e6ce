"""Makes plugins of Python files and of objects. `carina._native` calls `load` and `explain`."""

import importlib.util
import itertools
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from carina.errors import CarinaError, ProgramError
from carina.sdk import Option, PerformanceModel, Scheduler, Target

from carina import _native  # isort: skip  # `carina.sdk` has found it.

Instance = Scheduler | PerformanceModel

_numbers = itertools.count()
_loading = threading.RLock()
#: By path and content, so that a file which has been edited is read again.
_files: dict[tuple[Path, bytes], _native.Plugin] = {}
#: By a made-up file name, while a command uses them.
_objects: dict[str, _native.Plugin] = {}
_raised = threading.local()


@dataclass(frozen=True)
class Component:
    """One class or object, as the host registers it."""

    name: str
    help: str
    is_scheduler: bool
    options: dict[str, Option]
    create: Callable[[], Instance]

    def make(self, target: Target, values: list[tuple[str, Any]]) -> Instance:
        """Returns an instance for one compilation."""
        instance = self.create()
        for name, value in (("target", target), *values):
            setattr(instance, name, value)
        return instance


def _component_of(kind: type[Instance]) -> Component:
    attributes = {name: getattr(kind, name, None) for name in dir(kind)}
    return Component(
        vars(kind).get("name") or kind.__name__,
        (kind.__doc__ or "").strip().partition("\n")[0],
        issubclass(kind, Scheduler),
        {name: each for name, each in attributes.items() if isinstance(each, Option)},
        kind,
    )


def _classes_in(path: Path, source: bytes) -> list[type[Instance]]:
    spec = importlib.util.spec_from_file_location(f"carina_plugin_{next(_numbers)}", path)
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:  # It may import the files beside it.
        sys.path.append(str(path.parent))
    exec(compile(source, path, "exec"), vars(module))
    return [
        each
        for name, each in vars(module).items()
        if isinstance(each, type) and issubclass(each, Instance)
        if each not in (Scheduler, PerformanceModel) and name == each.__name__ and name[0] != "_"
    ]


def load(name: str) -> _native.Plugin | str:
    """Returns the plugin of a file, or what is wrong with the file."""
    path = Path(name).resolve()
    if path.name in _objects:
        return _objects[path.name]
    try:
        source = path.read_bytes()
    except OSError as error:
        return f"is missing: {error.strerror}"
    with _loading:
        if (path, source) not in _files:
            try:
                components = [_component_of(each) for each in _classes_in(path, source)]
                if not components:
                    return "has no subclass of carina.sdk.Scheduler or PerformanceModel"
                _files[path, source] = _native.Plugin(str(path), path.stem, components)
            except (Exception, SystemExit) as error:
                return f"cannot be imported:\n{explain(error)[0].strip()}"
        return _files[path, source]


def explain(error: BaseException) -> tuple[str, bool]:
    """Returns the message for a plugin's exception, and whether it blames the user's input."""
    _raised.error = error
    if isinstance(error, CarinaError):
        return str(error), True
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if frame.filename != __file__]
    return "\n" + "".join(report.format()).rstrip(), False


@contextmanager
def registered(objects: Mapping[str, Instance]) -> Iterator[dict[str, str]]:
    """Gives the settings that put each object at its key of a pipeline, such as "scheduler".

    An exception of theirs becomes the cause of the command's `ProgramError`.
    """
    file, settings = f"objects-{next(_numbers)}.py", {}
    components: dict[int, Component] = {}
    for key, each in objects.items():
        wanted = Scheduler if key == "scheduler" else PerformanceModel
        if not isinstance(each, wanted):
            raise TypeError(f"{key} must be an instance of sdk.{wanted.__name__}, not {each!r}")
        name = each.name or type(each).__name__
        if any(other.name == name for other in components.values()):
            name += "-2"
        component = Component(name, "", wanted is Scheduler, {}, itertools.repeat(each).__next__)
        settings[f"{key}.use"] = components.setdefault(id(each), component).name
    _objects[file] = _native.Plugin(file, "objects", list(components.values()))
    _raised.error = None
    try:
        yield {"plugins": f"[{file}]", **settings}
    except ProgramError as error:
        if isinstance(_raised.error, KeyboardInterrupt):
            raise _raised.error from None
        raise error from _raised.error
    finally:
        del _objects[file], _raised.error
