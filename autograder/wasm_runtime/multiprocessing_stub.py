"""Installed as `_multiprocessing` in WebAssembly, which has none. Gymnasium imports it."""


class SemLock:
    SEM_VALUE_MAX = 1

    def __init__(self, *arguments: object) -> None:
        raise ModuleNotFoundError("No module named 'multiprocessing'", name="multiprocessing")


def sem_unlink(name: str) -> None:
    """There is never a semaphore to remove."""
