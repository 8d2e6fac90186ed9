"""The short form of benchmarks/kills.py."""

import pytest

from tests.support.kills import SCENES, crawl_with_kills


@pytest.mark.parametrize("scene", SCENES)
def test_no_page_is_lost_or_stored_twice_and_only_those_in_flight_are_fetched_again(user, request, scene):
    needed = {"embedded": [], "store": ["redis_server", "postgres_server"]}.get(scene, ["redis_server"])
    result = crawl_with_kills(user, scene, 1, 600, 2, *map(request.getfixturevalue, needed))
    assert result.is_sound, result
