"""Runs the functions of `_worker` on a Dask cluster, away from the workers that cannot."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from .errors import ResourceError

if TYPE_CHECKING:
    import distributed

Arguments = tuple[Any, ...]

# Enough to keep the workers busy, and few enough to keep the scheduler's memory small.
_TASKS_PER_THREAD = 4
# How often a waiting task looks whether any worker that it may run on is left.
_PATIENCE_SECONDS = 1
# A task adds up this many subtotals, which a worker then holds at once.
_BRANCHES = 8
# Starts the arguments of the exception by which a worker declines: it may lack our classes.
_UNABLE = "this worker cannot run Ringsmith's task"


class _Task(NamedTuple):
    future: Any
    workers: list[str] | None
    """The addresses of those that it may run on, unless any will do."""


class _Stranded(Exception):
    """A task must be submitted again, for other workers."""


class Tasks:
    def __init__(self, cluster: "distributed.Client") -> None:
        self._cluster = cluster
        self._failures: dict[str, str] = {}

    def window(self) -> int:
        """How many tasks may wait at a time."""
        return _TASKS_PER_THREAD * max(1, sum(self._cluster.nthreads().values()))

    def map(self, function: str, calls: Iterable[Arguments]) -> Iterator[Any]:
        """The results, in order."""
        pending: deque[tuple[Arguments, _Task]] = deque()

        def next_result() -> Any:
            while True:
                arguments, task = pending[0]
                try:
                    result = self._await(task, fetch=True)
                except _Stranded:
                    pending[0] = arguments, self._submit(function, arguments)
                else:
                    pending.popleft()
                    return result

        try:
            for arguments in calls:
                pending.append((arguments, self._submit(function, arguments)))
                if len(pending) > self.window():
                    yield next_result()
            while pending:
                yield next_result()
        finally:
            for _, task in pending:
                task.future.cancel()

    def reduce(
        self,
        function: str,
        leaves: Callable[[], Iterable[Arguments]],
        join: Callable[[list[Any], bool], Arguments],
    ) -> Any:
        """Joins the results of `leaves` in a tree, in order. Only the root's leaves the cluster.

        `join` gives the arguments for some futures, and is told whether that is the root.
        """
        while True:
            try:
                return self._reduce(function, leaves(), join)
            except _Stranded:
                # Dask repeats the tasks of a lost worker itself, but only where they were to run.
                continue

    def _reduce(
        self,
        function: str,
        leaves: Iterable[Arguments],
        join: Callable[[list[Any], bool], Arguments],
    ) -> Any:
        # Like the digits of a counter: each level has fewer results waiting than a task takes.
        levels: list[list[Any]] = []
        pending: deque[_Task] = deque()

        def start(arguments: Arguments) -> Any:
            pending.append(self._submit(function, arguments))
            return pending[-1].future

        try:
            for arguments in leaves:
                future = start(arguments)
                for depth in itertools.count():
                    levels += [[]] if depth == len(levels) else []
                    levels[depth].append(future)
                    if len(levels[depth]) < _BRANCHES:
                        break
                    future, levels[depth] = start(join(levels[depth], False)), []
                while len(pending) > self.window():
                    self._await(pending[0])
                    pending.popleft()
            start(join([future for level in reversed(levels) for future in level], True))
            while len(pending) > 1:
                self._await(pending[0])
                pending.popleft()
            return self._await(pending[0], fetch=True)
        finally:
            self._cluster.cancel([*(task.future for task in pending), *itertools.chain(*levels)])

    def _able_workers(self) -> list[str] | None:
        """Nothing, if any worker will do. With no workers at all, Dask waits for one."""
        workers = list(self._cluster.nthreads()) if self._failures else []
        able = [worker for worker in workers if worker not in self._failures]
        if workers and not able:
            causes = {self._failures[worker]: worker for worker in workers}
            lines = "".join(f"\n  {worker}: {cause}" for cause, worker in causes.items())
            raise ResourceError(f"no worker can load the program and its key:{lines}")
        return able or None

    def _submit(self, function: str, arguments: Arguments) -> _Task:
        import dask

        unable = _UNABLE

        # A local function is sent by value, so even a worker that lacks Ringsmith can answer.
        def ringsmith_chunk(*arguments: Any) -> Any:
            import distributed

            address = distributed.get_worker().address
            try:
                import ringsmith._worker as worker
                from ringsmith.errors import ResourceError
            except ImportError as error:
                cause = f"{error}; install this release of Ringsmith there"
                raise RuntimeError(unable, address, cause) from None
            try:
                return getattr(worker, function)(*arguments)
            except (ResourceError, MemoryError) as error:
                raise RuntimeError(unable, address, str(error) or "out of memory") from None

        workers = self._able_workers()
        # A chunk travels inside its task, since Dask cannot restore scattered data after a loss.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            future = self._cluster.submit(ringsmith_chunk, *arguments, pure=False, workers=workers)
        return _Task(future, workers)

    def _await(self, task: _Task, fetch: bool = False) -> Any:
        """Raises what the task has raised, or `_Stranded`."""
        import distributed

        while True:
            patience = _PATIENCE_SECONDS if task.workers else None
            try:
                if fetch or task.future.exception(patience):
                    return task.future.result(patience)
                return None
            except TimeoutError:
                if not task.workers:
                    raise
                if not set(task.workers) & set(self._cluster.nthreads()):
                    task.future.cancel()
                    raise _Stranded from None
            except distributed.KilledWorker as error:
                raise ResourceError(
                    "one worker after another died on the same chunk, most likely for want of "
                    f"memory; see the log of {error.last_worker.address}"
                ) from None
            except RuntimeError as error:
                if error.args[:1] != (_UNABLE,):
                    raise
                _, address, self._failures[address] = error.args
                raise _Stranded from None
