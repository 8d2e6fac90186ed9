"""Small, plain pages made from the text of labelled ones.

Labelled pages come from large sites, and their labels have slips. Many real sites are no more than a menu, a body and a
footer, in whatever markup was at hand. These pages have such layouts, and labels that are exactly right.
"""

import re
from collections.abc import Sequence
from html import escape
from random import Random
from string import ascii_lowercase

import numpy as np

from mainblock.models.page.tree import TAG_CODES, Bools
from mainblock.models.page.walk import IS_HEADING, Page

# For each part of a page: its HTML5 tag, and names that sites give it.
_PARTS = {
    "menu": ("nav", "nav menu top header"),
    "side": ("aside", "side sidebar right left hot more"),
    "story": ("article", "main post wrap detail"),
    "body": ("div", "content text body con entry"),
    "section": ("section", "section part block note item box more row group"),
    "advert": ("div", "ad promo banner"),
    "footer": ("footer", "footer foot bottom"),
    "post": ("article", "post reply item row"),
    "card": ("div", "user author info poster"),
    "line": ("div", "meta date head bar"),
}
_PARAGRAPHS = (*["<p>{}</p>"] * 3, "<div>{}</div>", "{}<br><br>", "{}<br>", "<div><font>{}", "<font><font>{}<br>")
_LINK_LISTS = (("<ul>{}</ul>", "<li>{}</li>"), ("{}", "{}<br>"), ("{}", "<div>{}</div>"), ("{}", "<p>{}</p>"))
_LINK_ROWS = (("{}", "{} "), ("{}", "{} | "))
_HEADLINES = ("<h1>{}</h1>", "<h1>{}</h1>", "<h2>{}</h2>", "<div>{}</div>", "<font><b>{}</b></font><br>")
_TEASERS = ('<h3><a href="/a">{}</a></h3><p>{}</p>', '<a href="/a">{}</a><div>{}</div>')
_CLAUSE = re.compile(r"[^,.!?，。！？]+[,.!?，。！？]*")
_DATES = ("2014-{}-{} {}:{}", "{}.{}.2009, {}:{}", "{}/{}/2021 {}:{}")


class Composer:
    """Makes a page in one style. Each method gives the markup and the main text, or None for too little text."""

    def __init__(self, page: Page, content: Bools, is_whole: bool, headline: int, random: Random) -> None:
        """Unless the labels are whole, text that they do not call content may still be."""
        self._page, self._headline, self._random = page, headline, random
        self._place, self._tags = np.arange(len(content)), page.tree.tags[page.box]
        self._is_link, self._is_stock = page.link_share > 0.9, page.stock.sum(axis=1) > 0
        self._is_spare = ~content & (self._place != headline) & (is_whole | self._is_stock | (page.plain < 60))
        self._own = content & (page.link_share < 0.5) & ~self._is_stock & (self._place > headline)
        self._style = random.choice(["html5", "named", "nameless", "nameless", "tables"])
        self._names = {part: random.choice(names.split()) for part, (_, names) in _PARTS.items()}
        self._paragraph, self._untidy = random.choice(_PARAGRAPHS), random.choice([0, 0, 0.2, 0.5])

    def article(self) -> tuple[str, str] | None:
        page, size = self._page, self._random.choice([2, 3, 4, 5, 6, 8, 12, 30, 90])
        body = np.flatnonzero(self._own & (self._tags != TAG_CODES["td"]))[:size].tolist()
        while body and IS_HEADING[self._tags[body[-1]]]:
            body.pop()
        if not body or page.punctuation[body].sum() < 2:
            return None
        byline = self._spare(
            ~self._is_link & (page.length < 60) & (self._place > self._headline) & (self._place < body[0]), 2
        )
        blocks, after = list(map(self._block, body)), self._teasers(body[-1]) + self._trailers()
        if after and self._random.random() < 0.3:
            blocks, after = [*blocks[:-1], blocks[-1] + after], ""
        return self._frame("".join(f"<div>{line}</div>" for line in byline) + self._body(blocks), after), "\n".join(
            page.texts[block] for block in body
        )

    def thread(self) -> tuple[str, str] | None:
        page, random = self._page, self._random
        is_said = self._own & (page.punctuation > 0) & (page.length < 400) & ~page.preformatted
        said = np.flatnonzero(is_said)[: random.randint(3, 16)].tolist()
        if len(said) < 3:
            return None
        words = self._spare(self._is_link & (page.length < 14), 6)
        date, user = random.choice(_DATES), random.choice(['<a href="/a">{}</a>', "<b>{}</b>"])
        buttons, shape, posts = self._links(words[2:5], random.choice(_LINK_ROWS)), random.randrange(4), []
        texts = {block: self._shortened(page.texts[block]) for block in said}
        for run in self._runs(said, 2):
            name = user.format("".join(random.choices(ascii_lowercase, k=random.randint(4, 9))))
            card = "<br>".join([name, *(f"{word}: {random.randrange(2000)}" for word in words[:2])])
            when = date.format(*(random.randint(10, 12) for _ in range(4)))
            text = "".join(self._paragraph.format(escape(texts[block])) for block in run)
            posts.append(self._post(shape, name, card, when, _closed(text), buttons))
        return self._frame("".join(posts)), "\n".join(texts.values())

    def _shortened(self, text: str) -> str:
        """Many posts are a clause or two."""
        return "".join(_CLAUSE.findall(text)[: self._random.choice([1, 2, 2, 3, 9])]) or text

    def _post(self, shape: int, name: str, card: str, when: str, text: str, buttons: str) -> str:
        if self._style == "tables":
            rows = (
                f"<tr><td>{card}</td><td>{when}<hr>{text}<br>{buttons}</td></tr>",
                f"<tr><td>{card}</td><td>{text}</td></tr><tr><td>{when}</td><td>{buttons}</td></tr>",
                f"<tr><td>{name} {when}</td></tr><tr><td>{text}</td></tr><tr><td>{buttons}</td></tr>",
            )
            return f"<table>{rows[shape % 3]}</table>"
        above, below = (
            (f"{name} {when}", buttons),
            (card, f"{when} {buttons}"),
            ("", f"{when} {name}"),
            (f"{card}<br>{when}", buttons),
        )[shape]
        return self._box("post", self._box("card", above) + self._box("body", text) + self._box("line", below))

    def _frame(self, story: str, after: str = "") -> str:
        page, random = self._page, self._random
        title = escape(page.texts[self._headline])
        menu = self._links(self._spare(self._is_link & (page.length < 20), 10), random.choice([None, *_LINK_ROWS]))
        side = self._links(self._spare(self._is_link & (page.length > 20), 8))
        small_print = ~self._is_link & (page.length < 150) & (self._place > len(self._place) - 12)
        lines = self._spare(small_print & (self._is_stock | (random.random() < 0.4)), 3)
        footer = "<br>".join(lines) or menu * random.randint(0, 1)
        story = random.choice(_HEADLINES).format(title) + story
        story = random.choice([story, f"<div>{story}</div>", f"<article>{story}</article>"]) + after if after else story
        columns = [("story", story), ("side", side)]
        columns = columns[:: random.choice([1, 1, -1])]
        if self._style == "tables":
            cells = "".join(f"<td>{inner}</td>" for _, inner in columns)
            return f"<title>{title}</title><table><tr><td>{menu}<tr>{cells}<tr><td>{footer}</table>"
        middle = random.choice(["{}", "<div>{}</div>"]).format("".join(self._box(*column) for column in columns))
        return f"<title>{title}</title>{self._box('menu', menu)}{middle}{self._box('footer', footer)}"

    def _teasers(self, last: int) -> str:
        """Headlines of other stories, each with a summary that is as good prose as the body."""
        page, random = self._page, self._random
        titles = self._spare(self._is_link & (page.length > 25), 6) if random.random() < 0.25 else []
        summaries = np.flatnonzero(self._own & (self._place > last) & (page.length > 80)).tolist()
        shape = random.choice(_TEASERS)
        cards = [
            shape.format(title, escape(page.texts[block][:200]))
            for title, block in zip(titles, summaries, strict=False)
        ]
        return random.choice(["{}", "<div>{}</div>"]).format("".join(self._box("card", card) for card in cards)) * (
            len(cards) > 1
        )

    def _trailers(self) -> str:
        """What follows the page's own text, such as credits or a box on its author, with the names it has there."""
        page, tree, boxes = self._page, self._page.tree, []
        content = np.flatnonzero(self._own)
        is_trailer = self._is_spare & ~self._is_link & (self._place > content[-1]) & (self._place < content[-1] + 15)
        for block in np.flatnonzero(is_trailer)[: self._random.choice([0, 0, 0, 1, 2])].tolist():
            box = page.box[block]
            inner, outer = (escape(page.classes[one]) for one in (box, tree.parent[box]))
            if tree.parent[box] > page.box[content[-1]] and outer:
                boxes.append(f'<div class="{outer}"><p class="{inner}">{escape(page.texts[block])}</p></div>')
            elif self._is_stock[block]:
                boxes.append(_closed(self._paragraph.format(escape(page.texts[block]))))
        return "".join(boxes)

    def _block(self, block: int) -> str:
        text = escape(self._page.texts[block])
        if self._page.preformatted[block]:
            return f"<pre>{text}</pre>"
        if IS_HEADING[self._tags[block]]:
            return f"<h3>{text}</h3>"
        if self._tags[block] == TAG_CODES["li"]:
            return f"<ul><li>{text}</li></ul>"
        return (self._random.choice(_PARAGRAPHS) if self._random.random() < self._untidy else self._paragraph).format(
            text
        )

    def _body(self, blocks: list[str]) -> str:
        """In one box or none, or split into sections, with adverts between them."""
        random, text = self._random, ""
        adverts = self._spare(self._is_link & (self._page.length > 25), 2) if random.random() < 0.4 else []
        is_split = random.random() < 0.5
        for run in self._runs(range(len(blocks)), 4):
            part = "".join(blocks[number] for number in run)
            text += self._box("section", part) if is_split and random.random() < 0.6 else part
            text += self._box("advert", self._links([adverts.pop()])) if adverts else ""
        text = _closed(text.replace("</ul><ul>", ""))
        return self._box("body", text) if random.random() < 0.6 else text

    def _runs(self, items: Sequence[int], longest: int) -> list[Sequence[int]]:
        runs = []
        while items:
            size = self._random.randint(1, longest)
            runs.append(items[:size])
            items = items[size:]
        return runs

    def _spare(self, wanted: Bools, most: int) -> list[str]:
        """Some of the page's own furniture."""
        texts = [escape(self._page.texts[block]) for block in np.flatnonzero(wanted & self._is_spare)]
        return self._random.sample(texts, min(len(texts), self._random.randint(most // 4, most)))

    def _links(self, texts: Sequence[str], shape: tuple[str, str] | None = None) -> str:
        around, each = shape or self._random.choice(_LINK_LISTS)
        return around.format("".join(each.format(f'<a href="/a">{text}</a>') for text in texts))

    def _box(self, part: str, inner: str) -> str:
        tag = _PARTS[part][0] if self._style == "html5" else "div"
        name = f' class="{self._names[part]}"' if self._style in ("named", "html5") else ""
        return f"<{tag}{name}>{inner}</{tag}>"


def _closed(text: str) -> str:
    """One style of paragraph leaves its tags open, as old editors did. Their box closes them."""
    return text + "</div>" * text.count("<div><font>")
