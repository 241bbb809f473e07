"""Bookkeeping that no request waits for: it is gathered in memory, and written later."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Sized
from contextlib import suppress
from typing import Generic, TypeVar

Batch = TypeVar("Batch", bound=Sized)


class WriteBehind(ABC, Generic[Batch]):
    """Writes one batch at a time, so that slow writes take one connection.

    A subclass adds to `_waiting`, which it keeps bounded, and then calls `_write_within`.
    """

    def __init__(self, new_batch: Callable[[], Batch]) -> None:
        self._new_batch = new_batch
        self._waiting = new_batch()
        self._flush_now = asyncio.Event()
        self._last_write: asyncio.Task[None] | None = None
        self._next_write: asyncio.Task[None] | None = None  # It has yet to take its batch.

    @abstractmethod
    async def _write(self, batch: Batch) -> None: ...

    @abstractmethod
    def _on_failure(self, batch: Batch, cause: str) -> None: ...

    async def flush(self) -> None:
        """Returns once what was added so far is written, or has failed."""
        write = self._write_within(0)
        self._flush_now.set()
        await asyncio.shield(write)  # A cancellation would leave it unknown whether it was committed.

    async def close(self) -> None:
        """Flushes for the last time. What fails now is not tried again."""
        await self.flush()
        if self._next_write:
            self._next_write.cancel()
        self._next_write = self._last_write = None

    def _write_within(self, seconds: float) -> asyncio.Task[None]:
        """Returns the task that will write what is waiting."""
        if self._next_write is None:
            self._flush_now = asyncio.Event()  # An event serves only one event loop.
            self._next_write = asyncio.create_task(self._write_after(seconds, self._last_write))
            self._last_write = self._next_write
        return self._next_write

    async def _write_after(self, seconds: float, previous: asyncio.Task[None] | None) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._flush_now.wait(), seconds)
        if previous:
            await previous
        batch, self._waiting, self._next_write = self._waiting, self._new_batch(), None
        try:
            if batch:
                await self._write(batch)
        except Exception as error:  # Whatever the cause, nobody is there to answer to.
            self._on_failure(batch, str(error.__cause__ or error))
