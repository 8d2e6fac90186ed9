"""A parameter such as `sid` is dropped only where it is shown not to choose the content."""

import uuid
from collections import Counter
from urllib.parse import urlsplit

from tests.support.sites import article, listing, story


def test_a_parameter_that_names_the_article_is_kept_and_a_sessions_is_dropped(user, serve):
    named = [
        *(f"/story?sid={uuid.UUID(int=0xABCDEF1 + number)}" for number in range(4)),
        *(f"/talk?session=2024-spring-keynote-{number}" for number in range(4)),
        *(f"/minutes?session_id=S2024-{number}" for number in range(4)),
    ]
    threads = [f"/forum?t={number}" for number in range(12)]

    def with_fresh_session(request):
        """Like a forum that gets no cookie back."""
        url, session = urlsplit(request.path), uuid.uuid4().hex
        links = [f"{path}{'&' if '?' in path else '?'}sid={session}" for path in (*threads, story(0), story(1))]
        if url.path == "/forum" or url.path.startswith("/news/"):
            return article(request.path.partition("sid=")[0].rstrip("?&"), links)
        return listing([*named, *links]) if url.path == "/" else None

    site = serve({path: article(path) for path in named}, with_fresh_session)
    site.pages["/story"] = article(named[0])  # the newest
    for _ in range(2):
        user.crawl("-O", "pages.jsonl", url=site.url, CONCURRENT_REQUESTS_PER_DOMAIN=1)
        assert sorted(user.paths()) == sorted(["/story", *named[1:], *threads, story(0), story(1)])
    # Pages that are fetched before the proofs are back from the pool are tried too, but each only once a pass.
    tried = Counter(path.partition("&sid=")[0] for path in site.hits.elements() if "&sid=" in path)
    assert tried and max(tried.values()) <= 2 and all(site.hits[path] <= 4 for path in threads)
