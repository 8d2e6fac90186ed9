from contextlib import ExitStack, closing

import pytest

from tests.support.browser import browser_tab, chromium, show, width  # noqa: F401
from tests.support.runs import User
from tests.support.servers import PostgresServer, RedisServer
from tests.support.sites import Site


@pytest.fixture
def user(tmp_path):
    with closing(User(tmp_path)) as user:
        yield user


@pytest.fixture
def serve():
    with ExitStack() as sites:
        yield lambda *arguments, **options: sites.enter_context(closing(Site(*arguments, **options)))


@pytest.fixture
def redis_server():
    with closing(RedisServer(password="queue-secret")) as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server():
    with closing(PostgresServer()) as server:
        yield server
