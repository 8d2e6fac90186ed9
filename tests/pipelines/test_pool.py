import asyncio
import os
import re

import pytest

from mainblock.models.errors import PageError
from mainblock.pipelines.outages import ServiceError
from mainblock.pipelines.pool.children import usable_cores
from mainblock.pipelines.pool.pool import BATCH, Pool
from mainblock.pipelines.pool.protocol import Limits, apply_each


def run_all(*tasks, module="os"):
    async def run():
        pool = Pool(1, Limits(0.5, 200), module)
        results = await asyncio.gather(
            *(pool.run_batched(apply_each, (task[0], task[1:])) for task in tasks), return_exceptions=True
        )
        await pool.close()
        return results

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ((os._exit, 3), "died twice"),
        ((re.match, "(a+)+$", "a" * 60 + "b"), "took more than 0.5 s"),
        ((bytearray, 300_000_000), "more than 200 MB of memory (PAGE_MEGABYTES)"),
        ((int, "x"), "ValueError"),
    ],
)
def test_a_bad_task_in_a_batch_costs_only_itself(task, cause):
    before, failure, after = run_all((len, bytes(3_000_000)), task, (bytes, 3_000_000))
    assert (before, len(after)) == (3_000_000, 3_000_000)
    assert isinstance(failure, PageError) and cause in str(failure)


def test_waiting_questions_travel_in_batches():
    async def run():
        pool = Pool(1, Limits(), "os")
        answers = await asyncio.gather(*(pool.run_batched(sorted, -number) for number in range(2 * BATCH)))
        single = await pool.run(pow, 2, 5)
        await pool.close()
        return answers, single

    assert asyncio.run(run()) == ([*range(1 - BATCH, 1), *range(1 - 2 * BATCH, 1 - BATCH)], 32)


def test_processes_that_cannot_start_are_no_pages_fault():
    assert isinstance(run_all((len, ""), module="no_such_module")[0], ServiceError)


def test_a_process_runs_blas_on_one_thread():
    assert run_all((os.getenv, "OPENBLAS_NUM_THREADS"), (os.getenv, "OMP_NUM_THREADS")) == ["1", "1"]


def test_a_containers_quota_limits_the_cores(tmp_path):
    unlimited = usable_cores(tmp_path)
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert usable_cores(tmp_path) == unlimited >= 1
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    assert usable_cores(tmp_path) == 1
