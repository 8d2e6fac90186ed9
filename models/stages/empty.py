"""Before any count: a page with no text, or one that is only a shell for its scripts to fill."""

from mainblock.models.page.document import Document
from mainblock.models.page.tree import TAG_CODES
from mainblock.models.page.walk import Page
from mainblock.models.stages import Verdict
from mainblock.models.stages.hollow import MOUNT_POINTS

_SHELL_LETTERS = 60


def has_scripts(document: Document) -> bool:
    """Call this before the walk, which cuts scripts out."""
    return any("json" not in script.get("type", "") for script in document.root.iter("script"))


def decide_empty(page: Page, scripted: bool) -> Verdict | None:
    if scripted and page.plain.sum() < 600 and _is_shell(page):
        return Verdict(1, False, 0.0, "only a JavaScript shell: its scripts would have to run to show any content", {})
    return None if page.texts else Verdict(1, False, 0.0, "the page has no text", {})


def _is_shell(page: Page) -> bool:
    tree = page.tree
    in_noscript = tree.within(tree.tags == TAG_CODES["noscript"])[page.leaf]
    asks = [("javascript" in text.lower() or "脚本" in text) and len(text) < 300 for text in page.texts]
    own = page.plain @ ~(in_noscript & asks) if page.texts else 0
    if own < _SHELL_LETTERS / 3:
        return bool(page.length.sum() - page.plain.sum() < _SHELL_LETTERS)
    bare = (page.sum_inside(page.length) < _SHELL_LETTERS).tolist()
    mounts = any(
        empty and (element.get("id") or element.tag) in MOUNT_POINTS
        for element, empty in zip(tree.elements, bare, strict=True)
    )
    return bool((mounts or any(asks)) and page.plain @ ~(in_noscript | asks | (page.stock[:, 0] > 0)) < _SHELL_LETTERS)
