"""How the workers of a pass agree on each site's template, through the frontier that they share."""

from mainblock.crawler.frontier.news import News
from mainblock.crawler.frontier.policy import Frontier
from mainblock.pipelines.store.rows import hash_body


class FrontierColleagues:
    """A template's successor is a note that can be written only once. News tells the others to look for it."""

    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier

    async def successor(self, site: str, known: bytes | None) -> bytes | None:
        return await self._frontier.call(lambda: self._frontier.backend.read_note(_note_name(site, known)))

    async def propose(self, site: str, known: bytes | None, learned: bytes) -> bytes:
        name = _note_name(site, known)
        standing = await self._frontier.call(lambda: self._frontier.backend.claim_note(name, learned))
        self._frontier.announce(News.TEMPLATE, f"{hash_body(standing)} {site}")
        self._frontier.has_changes.set()
        return standing


def site_in_news(text: str) -> str:
    return text.partition(" ")[2]


def _note_name(site: str, known: bytes | None) -> str:
    return f"template {site} after {hash_body(known or b'')}"
