"""A function as it was at one moment, with all the state that it can reach.

The snapshot is a pickle. Pickle already copies arrays, objects, partials and bound methods. Here it
also copies Python's functions, with their closures, their defaults and the globals that they name.
Equal pickles mean an equal state, so they also tell whether anything has changed.

Classes, modules and whatever has no pickle are *shared* with the copy. Their attributes that the
code names are *watched*: they cannot be put back, but a change to them is seen.
"""

import contextlib
import copyreg
import functools
import gc
import io
import pickle
import site
import sys
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from .array import Array, Function
from .engine import Engine

_INSTALLED = (*site.getsitepackages(), site.getusersitepackages())
# CPython's Py_TPFLAGS_IMMUTABLETYPE: the attributes of such a class cannot be set.
_IMMUTABLE_TYPE = 1 << 8
# Code that calls these may read any global.
_INTROSPECTION = {"eval", "exec", "globals"}


def _names_in(code: CodeType) -> Iterator[str]:
    """The globals and attributes that code names, and its strings, which `getattr` may be given."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
        elif isinstance(constant, str):
            yield constant


@functools.cache
def _is_library(package: str) -> bool:
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    known = package == "ringsmith" or package in sys.stdlib_module_names
    return known or (package != "__main__" and file.startswith(_INSTALLED))


@dataclass
class _Share:
    """Marks a value that pickle would otherwise copy."""

    value: Any


def _shared(index: int) -> Any:
    """Stands in a pickle for the look-up of a shared object, which `_Unpickler` supplies."""


def _fill_function(function: FunctionType, state: tuple[Any, ...]) -> None:
    named, function.__defaults__, function.__kwdefaults__, function.__dict__ = state
    function.__globals__.update(named)


def _fill_cell(cell: CellType, state: tuple[Any]) -> None:
    (cell.cell_contents,) = state


class _State(NamedTuple):
    pickled: bytes
    buffers: tuple[bytes, ...]
    """The contents of arrays, kept apart so that equal ones are stored once."""
    shared: tuple[int, ...]
    """Their identities."""


class _Pickler(pickle.Pickler):
    def __init__(self, package: str, known_buffers: dict[bytes, bytes]) -> None:
        file, buffers = io.BytesIO(), list[bytes]()

        def keep(buffer: pickle.PickleBuffer) -> None:
            data = bytes(buffer.raw())
            buffers.append(known_buffers.setdefault(data, data))

        super().__init__(file, protocol=5, buffer_callback=keep)
        self._file, self._buffers, self._package = file, buffers, package
        self._namespaces: dict[int, dict[str, Any]] = {}
        self.shared: list[Any] = []
        self.names: set[str] = set()

    def state(self) -> _State:
        return _State(self._file.getvalue(), tuple(self._buffers), tuple(map(id, self.shared)))

    def is_users(self, module: Any) -> bool:
        package = str(module).partition(".")[0]
        return package == self._package or not _is_library(package)

    def is_users_class(self, cls: type) -> bool:
        """One that `exec` or `type` made may claim a library's module, which then lacks it."""
        exported = getattr(sys.modules.get(cls.__module__), "__dict__", {}).get(cls.__name__)
        in_c = cls.__flags__ & _IMMUTABLE_TYPE
        return not in_c and (self.is_users(cls.__module__) or exported is not cls)

    def reducer_override(self, value: Any) -> Any:
        recipe = NotImplemented if value is _shared else self._recipe(value)
        if isinstance(recipe, str | None):  # A string is the name of a global.
            self.shared.append(value.value if isinstance(value, _Share) else value)
            return _shared, (len(self.shared) - 1,)
        return recipe

    def _recipe(self, value: Any) -> Any:
        """How to copy a value, as `__reduce__` says it. None shares it."""
        if isinstance(value, type | _Share):
            return None
        if isinstance(value, Array | Engine):
            # A function of numbers has no use for these, though its object may hold some.
            return type(None), ()
        if isinstance(value, FunctionType):
            return self._function_recipe(value)
        if isinstance(value, MethodType):  # Pickle would keep only the method's name.
            return MethodType, (value.__func__, value.__self__)
        if isinstance(value, CellType):
            with contextlib.suppress(ValueError):  # The variable has no value yet.
                return CellType, (), (value.cell_contents,), None, None, _fill_cell
            return CellType, ()
        if isinstance(value, np.ufunc):
            # np.frompyfunc, and so np.vectorize, makes a ufunc around a Python function.
            inner = _functions_in(value)
            return (np.frompyfunc, (*inner, value.nin, value.nout)) if inner else None
        with contextlib.suppress(Exception):  # Each class refuses to be pickled in its own way.
            reducer = copyreg.dispatch_table.get(type(value))
            recipe = reducer(value) if reducer else value.__reduce_ex__(5)
            # A library's object with no state is a sentinel, which is known by its identity.
            held = [x for x in (*recipe[1], *recipe[2:]) if x is not None and x is not type(value)]
            return recipe if held or self.is_users_class(type(value)) else None
        return None

    def _function_recipe(self, function: FunctionType) -> Any:
        live = function.__globals__
        namespace: Any
        if self.is_users(live.get("__name__")):
            names = {*_names_in(function.__code__), "__name__", "__package__"}
            self.names |= names
            wanted = (
                live.keys() - {"__builtins__"} if names & _INTROSPECTION else names & live.keys()
            )
            named = {name: live[name] for name in sorted(wanted)}
            namespace = self._namespaces.setdefault(id(live), {})
        elif function.__closure__:
            # A library's closure, such as a decorator's, may hold the user's function.
            named, namespace = {}, _Share(live)
        else:
            return None
        arguments = function.__code__, namespace, function.__name__, None, function.__closure__
        state = named, function.__defaults__, function.__kwdefaults__, function.__dict__
        return FunctionType, arguments, state, None, None, _fill_function


class _Unpickler(pickle.Unpickler):
    def __init__(self, state: _State, shared: list[Any]) -> None:
        super().__init__(io.BytesIO(state.pickled), buffers=map(bytearray, state.buffers))
        self._shared = shared

    def find_class(self, module: str, name: str) -> Any:
        """Every class and function is copied or shared, so `_shared` is the only name."""
        return self._shared.__getitem__


def _functions_in(value: Any) -> list[Any]:
    """Those that an object written in C holds, as a cache or a property does."""
    return [x for x in gc.get_referents(value) if callable(x) and not isinstance(x, type)]


def _attributes_read(owner: Any, pickler: _Pickler) -> set[str]:
    """Those of a shared object on which the pickled code may depend."""
    if isinstance(owner, FunctionType | CodeType | dict):
        return set()
    if not isinstance(owner, type):
        # Only those that it has, since a module gains others as its parts are imported.
        return pickler.names & getattr(owner, "__dict__", {}).keys()
    if not pickler.is_users_class(owner):
        return set()
    # Python calls the special methods unasked. A library's base class may call any, as may getattr.
    bases = [base for base in owner.__mro__ if base.__module__ not in sys.stdlib_module_names]
    any_method = "getattr" in pickler.names or not all(map(pickler.is_users_class, bases))
    methods = {name for name, member in vars(owner).items() if callable(member)} - {"__init__"}
    return pickler.names | {name for name in methods if any_method or name.startswith("__")}


def _watched(owner: Any, names: list[str]) -> list[Any]:
    attributes = getattr(owner, "__dict__", {})
    values = [attributes.get(name) for name in names]
    if isinstance(owner, type):
        return [*values, owner.__bases__]
    if isinstance(owner, ModuleType | FunctionType | dict):
        return values
    return values + _functions_in(owner)


class Snapshot:
    """`package` is the one that the circuit is in. Its code is the user's, even if installed."""

    def __init__(self, function: Function, package: str, buffers: dict[bytes, bytes]) -> None:
        self._function = function
        self._pickler = functools.partial(_Pickler, package, buffers)
        copied = self._pickler()
        copied.dump(function)
        self._state, self._shared = copied.state(), copied.shared

        # What is watched may hold more functions, which name more attributes.
        watcher = self._pickler()
        watcher.names |= copied.names
        self._watches: list[tuple[Any, list[str]]] = []
        seen: dict[int, set[str]] = {}
        count = -1
        while count < len(self._watches):
            count = len(self._watches)
            imported = [sys.modules[name] for name in sorted(watcher.names & sys.modules.keys())]
            for owner in [*copied.shared, *watcher.shared, *imported]:
                names = _attributes_read(owner, watcher)
                if id(owner) not in seen or names - seen[id(owner)]:
                    self._watches.append((owner, sorted(names - seen.get(id(owner), set()))))
                    watcher.dump(_watched(*self._watches[-1]))
                    seen[id(owner)] = names
        self._watched = watcher.state()
        self.key: Hashable = self._state, self._watched
        """Equal for functions that compute the same."""

    def restored(self) -> Function | None:
        """The function itself if it is unchanged, or else a copy. None if no copy would be true."""
        watcher = self._pickler()
        for watch in self._watches:
            watcher.dump(_watched(*watch))
        if watcher.state() != self._watched:
            return None
        copied = self._pickler()
        copied.dump(self._function)
        if copied.state() == self._state:
            return self._function
        copy: Function = _Unpickler(self._state, self._shared).load()
        return copy
