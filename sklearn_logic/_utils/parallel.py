"""A thread pool that runs work in blocks short enough for Ctrl-C to be prompt."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Self

from joblib import cpu_count
from joblib.parallel import get_active_backend

from sklearn_logic._utils.optional_dependencies import import_optional

# Under a second of work. Blocks are no smaller, since each one reloads the node data.
MAX_BLOCK_COST = 70_000_000
# Below this number of array elements, waking a thread costs more than it saves.
_MIN_PARALLEL_SIZE = 50_000


def count_threads(n_jobs: int | None) -> int:
    """Return the number of threads for ``n_jobs``, with joblib's conventions."""
    if n_jobs is None:
        n_jobs = get_active_backend()[1] or 1
    if n_jobs == 0:
        raise ValueError("n_jobs must be None or a non-zero integer, got 0.")
    return n_jobs if n_jobs > 0 else max(cpu_count() + 1 + n_jobs, 1)


class ThreadPool:
    """The threads of one fit; a context manager.

    Parameters
    ----------
    n_jobs : int or None
        The number of threads, as in scikit-learn.
    verbose : int
        Whether to show a progress bar.
    """

    def __init__(self, n_jobs: int | None = None, verbose: int = 0) -> None:
        self._progress_bar = (
            import_optional("tqdm.auto").tqdm(unit="", miniters=0) if verbose else None
        )
        self.n_threads = count_threads(n_jobs)
        self._executor = (
            ThreadPoolExecutor(self.n_threads) if self.n_threads > 1 else None
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        if self._executor is not None:
            self._executor.shutdown(cancel_futures=True)
        if self._progress_bar is not None:
            self._progress_bar.close()

    @property
    def shows_progress(self) -> bool:
        """Whether there is a progress bar."""
        return self._progress_bar is not None

    def report_progress(self, stage: str, n_completed: int, n_total: int) -> None:
        """Update the progress bar, if ``verbose`` is set."""
        if self._progress_bar is not None:
            self._progress_bar.set_description_str(stage, refresh=False)
            self._progress_bar.total = n_total
            self._progress_bar.update(n_completed - self._progress_bar.n)

    def make_blocks(
        self, n_items: int, n_elements: int, relative_cost: int = 1
    ) -> list[slice]:
        """Divide ``range(n_items)`` into contiguous blocks, one per task.

        Parameters
        ----------
        n_items : int
            The number of features or nodes.
        n_elements : int
            The number of array elements to process, over all items.
        relative_cost : int, default=1
            The time per element, relative to that of a plain threshold scan.
        """
        if n_elements < _MIN_PARALLEL_SIZE:
            return [slice(0, n_items)]
        n_rounds = -(-n_elements * relative_cost // (MAX_BLOCK_COST * self.n_threads))
        n_blocks = min(n_items, n_rounds * self.n_threads)
        boundaries = (
            n_items * block_idx // n_blocks for block_idx in range(n_blocks + 1)
        )
        return [slice(*bounds) for bounds in pairwise(boundaries)]

    def map[Task, Result](
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> list[Result]:
        """Call ``function`` on each task, and return the results in order."""
        tasks = list(tasks)
        if self._executor is None or len(tasks) == 1:
            return [function(task) for task in tasks]
        return list(self._executor.map(function, tasks))

    def map_blocks[Result](
        self,
        function: Callable[[slice], Result],
        n_items: int,
        n_elements: int,
        relative_cost: int = 1,
    ) -> list[Result]:
        """Call ``function`` on each slice from `make_blocks`."""
        return self.map(function, self.make_blocks(n_items, n_elements, relative_cost))
