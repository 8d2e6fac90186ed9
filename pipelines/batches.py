"""Turns many single calls into a few calls for many."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

MAX_BATCH = 500


class Batcher[Question, Answer]:
    """Each caller waits for its own answer, or gets the error of its batch."""

    def __init__(self, answer_all: Callable[[list[Question]], Awaitable[Sequence[Answer]]], linger: float) -> None:
        self._answer_all = answer_all
        self._linger = linger
        self._is_busy = False
        self._waiting: list[tuple[Question, asyncio.Future[Answer]]] = []
        self._runner: asyncio.Task[None] | None = None

    def __call__(self, question: Question) -> asyncio.Future[Answer]:
        future: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._waiting.append((question, future))
        if self._runner is None or self._runner.done():
            self._runner = asyncio.create_task(self._run())
        return future

    async def _run(self) -> None:
        while self._waiting:
            # Waiting for more is pointless while calls come one at a time, as along a chain of pages.
            await asyncio.sleep(self._linger if self._is_busy and len(self._waiting) < MAX_BATCH else 0)
            self._is_busy = len(self._waiting) > 1
            batch, self._waiting = self._waiting[:MAX_BATCH], self._waiting[MAX_BATCH:]
            try:
                answers = await self._answer_all([question for question, _ in batch])
            except Exception as error:
                for _, future in batch:
                    if not future.cancelled():
                        future.set_exception(error)
            else:
                for (_, future), answer in zip(batch, answers, strict=True):
                    if not future.cancelled():
                        future.set_result(answer)
