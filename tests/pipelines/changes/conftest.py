from contextlib import closing

import pytest

from mainblock.pipelines.store import open_store
from tests.pipelines.changes.watching import Watcher


@pytest.fixture
def watcher(request, tmp_path):
    is_postgres = getattr(request, "param", None) == "postgres"
    url = request.getfixturevalue("postgres_server").new_database() if is_postgres else str(tmp_path / "mainblock.db")
    with closing(open_store(url, create=True)) as store:
        yield Watcher(store)
