"""Variants of labelled pages, for what the labelled sets have too few of: short notices, bare sites, lone tables."""

import re
from html import escape
from itertools import islice, takewhile

import numpy as np
from lxml import etree

from mainblock.models.page.tree import Bools, Ints
from mainblock.models.page.walk import Page
from mainblock.models.training.labels import Label, is_forum, tokens

# For each kind of graft, the markup around its items, and that of an item.
_GRAFTS = {
    "teasers": (
        '<div class="list"><ul>{items}</ul></div>',
        '<li class="item"><div><h3><a href="/">{title}</a></h3><p class="summary">{text}</p></div></li>',
    ),
    "dated teasers": (
        '<div class="feed">{items}</div>',
        '<div class="card"><div><a href="/">{title}</a></div><div>{text}</div><div>2021-05-{day}</div></div>',
    ),
    "comments": (
        '<div class="cmts"><div>{items}</div></div>',
        '<div class="item"><div><a href="/">{name}</a></div><div class="txt">{text}</div><p>2021-05-{day}</p></div>',
    ),
    "story": (
        '<div class="next"><h1>{title}</h1><div class="meta">2021-05-04</div><div class="content">{items}</div></div>',
        "<p>{text}</p>",
    ),
}
_BOX_NAMES = ("", "section", "section", "box", "note", "sidebar", "example")


def vary(page: Page, content: Bools, label: Label, random: np.random.Generator) -> Label | None:
    """Change the page's tree in place, and give its new label. None if the page does not lend itself."""
    blocks = np.flatnonzero(content)
    paragraphs = blocks[page.plain[blocks] > 40]
    if not len(paragraphs):
        return None
    choice, kind, texts = random.random(), label.get("kind"), [page.texts[block] for block in blocks]
    if choice < 0.15 and not is_forum(label):
        kind, texts = "table", _replace_by_table(page, blocks, random)
    elif choice < 0.7:
        last = paragraphs[min(len(paragraphs) - 1, int(random.integers(4)))]
        _cut(page, page.last_piece[last] + 1, page.last_piece[blocks[-1]] + 1)
        texts = [page.texts[block] for block in blocks[blocks <= last]]
        if not is_forum(label) and random.random() < 0.6:
            _graft(page, blocks[blocks <= last], [page.texts[block] for block in paragraphs[paragraphs > last]], random)
    if choice >= 0.7 or random.random() < 0.5:
        _thin(page, content, random)
    if choice >= 0.7 and not is_forum(label):
        _nest(page, blocks, random)
    if kind != "table" and random.random() < 0.2:
        _age(page.document.root, random)
    kept = {name: label[name] for name in ("url", "topic", "ngram", "text_has_title") if name in label}
    return kept | {"kind": kind, "text": "\n".join(texts)}


def tabulate_list(page: Page, label: Label, random: np.random.Generator) -> Label | None:
    """Put a table where a list page has its links. Price tables live in such surroundings, and under such URLs."""
    is_item = (page.link_share > 0.5) & (page.length > 20)
    if is_item.sum() < 5:
        return None
    kinship = page.tree.depth[page.box] * 256 + page.tree.tags[page.box]
    items = np.flatnonzero(is_item & (kinship == np.bincount(kinship, is_item).argmax()))
    texts = _replace_by_table(page, items, random)
    return {"url": label["url"], "topic": True, "kind": "table", "text": "\n".join(texts)}


def _cut(page: Page, start: int, stop: int) -> None:
    """Take out the text after these events, and the elements that lie among them."""
    tree = page.tree
    for event in range(start, stop):
        element = page.event_element[event]
        setattr(tree.elements[element], "text" if tree.opens[element] == event else "tail", None)
    _remove(page, (tree.opens >= start) & (tree.closes <= stop))


def _remove(page: Page, marked: Bools) -> None:
    for element in np.flatnonzero(marked & ~page.tree.within(marked)[page.tree.parent]).tolist():
        page.tree.elements[element].tag = "script"  # which the walk cuts out, keeping the text after it


def _thin(page: Page, content: Bools, random: np.random.Generator) -> None:
    """Remove much of the furniture, and at times all class names and headings, as on a small or an old site."""
    tree = page.tree
    holds = np.zeros(len(tree.tags), bool)
    holds[page.leaf[content]] = True
    holds |= np.array([element.tag == "h1" for element in tree.elements])
    is_furniture = (tree.count_inside(holds) == 0) & (page.stop_block > page.first_block)
    is_furniture &= page.sum_inside(content) == 0
    _remove(page, is_furniture & (random.random(len(holds)) < random.uniform(0.1, 0.5)))
    if random.random() < 0.4:  # a manual has a few links to its neighbours, and no footer
        _remove(page, is_furniture & (page.sum_inside(page.link_share < 0.5) > 0) & (page.sum_inside(page.length) > 40))
    if random.random() < 0.3:
        etree.strip_attributes(page.document.root, "class", "id", "itemprop")
        for element in list(page.document.root.iter("main", "article", "section", "nav", "aside", "header", "footer")):
            element.tag = "div"


def _nest(page: Page, body: Ints, random: np.random.Generator) -> None:
    """Put runs of the body's paragraphs into boxes, and those into others, as a manual has its sections and notes."""
    tree = page.tree
    boxes = np.unique(page.box[body])
    parents = tree.parent[boxes]
    siblings = [tree.elements[box] for box in boxes[parents == np.bincount(parents).argmax()].tolist()]
    if random.random() < 0.3:
        for paragraph in page.document.root.iter("p"):
            paragraph.tag = "div"
    for _ in range(min(len(siblings) // 3, 8)):
        first = siblings[random.integers(1, len(siblings))]
        run = [first, *takewhile(set(siblings).__contains__, islice(first.itersiblings(), int(random.integers(8))))]
        first.addprevious(box := etree.Element("div", {"class": str(random.choice(_BOX_NAMES))}))
        box.extend(run)


def _age(root: etree._Element, random: np.random.Generator) -> None:
    """Lay the page out as a site of 2005 would: in tables without names, with line breaks for paragraphs and lists."""
    etree.strip_attributes(root, "class", "id", "itemprop")
    for line in list(root.iter(*(tag for tag in ("p", "li", "h1", "h2", "h3") if random.random() < 0.7))):
        line.tag = "line" if line.tag in ("p", "li") else "b"
        line.append(etree.Element("br"))
    for box in list(root.iter("div", "ul", "main", "article", "section", "nav", "aside", "header", "footer")):
        if random.random() < 0.7:
            box.addprevious(table := etree.Element("table"))
            box.tag, table.tail, box.tail = "td", box.tail, None
            etree.SubElement(table, "tr").append(box)
    etree.strip_tags(root, "line")


def _graft(page: Page, body: Ints, spare: list[str], random: np.random.Generator) -> None:
    """Bring the paragraphs that were cut back after the body, as teasers, readers' comments or the next story."""
    tree, shape = page.tree, random.choice(list(_GRAFTS))
    place = tree.common_ancestor(int(page.box[body].min()), int(page.box[body].max()))
    place = tree.parent[place] if len(body) == 1 else place
    for _ in range(random.integers(3)):
        place = tree.parent[place] if tree.depth[place] > 2 else place
    if tree.depth[place] < 2 or not spare:
        return
    frame, item = _GRAFTS[shape]
    items = [
        item.format(text=escape(text), title=escape(text[-50:]), name=escape(text[:8]), day=random.integers(10, 29))
        for text in spare[: random.integers(3, 30)]
    ]
    markup = frame.format(items="".join(items), title=escape(spare[-1][:50]))
    if random.random() < 0.6:
        markup = re.sub(r' class="[^"]*"', "", markup)
    tree.elements[place].addnext(etree.HTML(markup)[0][0])


def _replace_by_table(page: Page, blocks: Ints, random: np.random.Generator) -> list[str]:
    """Put a table of figures, named with the text's own words, where the text was."""
    words = tokens(" ".join(page.texts[block] for block in blocks[:20])) or ["n"]
    glue = "" if sum(map(len, words)) < 1.5 * len(words) else " "

    def name() -> str:
        start = random.integers(len(words))
        return glue.join(words[start : start + random.integers(1, 3) + 2 * (not glue)])

    width, height = random.integers(2, 12), random.choice([3, 4, 6, 10, 20, 40])
    scales = [0, *(10 ** random.integers(0, 6, width - 1) * (random.random(width - 1) < 0.8))]
    rows = [[name() for _ in scales]]
    rows += [[f"{random.random() * n:.{2 * (n < 1000)}f}" if n else name() for n in scales] for _ in range(height)]
    table, head = etree.Element("table"), random.choice(["th", "td"])
    linked = random.random(width) < random.choice([0, 0.2]) + random.choice([0, 0.8]) * (np.array(scales) == 0)
    for number, cells in enumerate(rows):
        row = etree.SubElement(table, "tr")
        for cell, is_link in zip(cells, linked, strict=True):
            holder = etree.SubElement(row, "td" if number else str(head))
            (etree.SubElement(holder, "a", href="/") if is_link and number else holder).text = cell
    box = page.box[blocks[0]]
    _cut(page, page.first_piece[blocks[0]], page.last_piece[blocks[-1]] + 1)
    page.tree.elements[box].append(table)
    if page.tree.elements[box].tag in ("p", "h1", "h2", "h3", "h4", "li", "blockquote"):
        page.tree.elements[box].tag = "div"
    return [" ".join(cells) for cells in rows]
