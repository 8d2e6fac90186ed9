"""A made site's theme: its markup, and the frame that all of its pages share."""

from collections.abc import Sequence
from random import Random

from mainblock.models.training.made import EITHER, OWN
from mainblock.models.training.made.texts import Texts

# For each part of a page: its HTML5 tag, and names that sites give it.
_PARTS = {
    "masthead": ("header", "header top banner head"),
    "menu": ("nav", "nav menu topmenu navbar"),
    "side": ("aside", "side sidebar right left secondary"),
    "footer": ("footer", "footer foot bottom"),
    "story": ("article", "post article detail entry document"),
    "body": ("div", "content text body con entry-content"),
    "section": ("section", "section sect part block"),
    "meta": ("div", "meta info date byline"),
    "pager": ("nav", "pager navigation navheader header page"),
    "comments": ("section", "comments commentlist responses discuss"),
    "comment": ("div", "comment item reply"),
    "post": ("article", "post reply item row message"),
    "card": ("div", "user author poster profile"),
    "signature": ("div", "signature sig postbody"),
    "contents": ("nav", "toc sidebar tocframe toctree leftnav contents"),
    "list": ("div", "list archive items topics"),
}
_LINK_LISTS = (("<ul>{}</ul>", "<li>{}</li>"), ("{}", "{}<br>"), ("{}", "<div>{}</div>"), ("<div>{}</div>", "{} | "))
_HEADLINES = (*["<h1>{}</h1>"] * 3, "<h2>{}</h2>", "<h3>{}</h3>", "<div>{}</div>", "<div><b>{}</b></div>")
_TITLES = ("{0} - {1}", "{0} | {1}", "{1} » {0}", "{1}: {0}", "{0}", "{0}", "{1}")


def own(markup: str) -> str:
    return OWN + markup


def either(markup: str) -> str:
    """A line that readers may or may not want."""
    return EITHER + markup


def link(text: str, href: str = "/a/b") -> str:
    return f'<a href="{href}">{text}</a>'


class Theme:
    def __init__(self, texts: Texts, random: Random, is_generated: bool) -> None:
        self.texts, self.random = texts, random
        self.is_generated = is_generated
        """Whether a tool wrote the text, so that the same headings and sentences recur on every page."""
        self._habits: dict[str, object] = {}
        self._chapters: list[str] = []
        self.style = random.choice(["html5", "named", "named", "cryptic", "nameless", "tables"])
        self.name = texts.phrase(1)
        self._masthead, self._side, self._footer = self._make_masthead(), self._make_side(), self._make_footer()

    def habit[Option](self, name: str, *options: Option) -> Option:
        """One of the options: the same on all of the site's pages."""
        return self._habits.setdefault(name, self.random.choice(options))  # type: ignore[return-value]

    def has(self, name: str, share: float = 0.5) -> bool:
        return self.habit(name, self.random.random() < share)

    def maybe(self, share: float) -> bool:
        return self.random.random() < share

    def times(self, *counts: int) -> range:
        return range(self.random.choice(counts))

    def box(self, part: str, inner: str) -> str:
        if not inner:
            return ""
        tag, names = _PARTS.get(part, ("div", part))
        if self.style == "tables" and self.has(f"{part} in a table"):
            return f"<table><tr><td>{inner}</td></tr></table>"
        name = self.habit(f"{part} name", *([self.texts.user()] if self.style == "cryptic" else names.split()))
        tag = tag if self.style == "html5" else "div"
        return (
            f"<{tag}>{inner}</{tag}>"
            if self.style in ("nameless", "tables")
            else f'<{tag} class="{name}">{inner}</{tag}>'
        )

    def line(self, part: str, inner: str) -> str:
        """A line of furniture, which on a plain site looks like any paragraph."""
        return f"<p>{inner}</p>" if self.has(f"{part} is plain", 0.2) else self.box(part, inner)

    def links(self, part: str, items: list[str]) -> str:
        around, each = self.habit(f"{part} list", *_LINK_LISTS)
        return self.box(part, around.format("".join(map(each.format, items))))

    def headline(self, title: str) -> str:
        return self.habit("headline", *_HEADLINES).format(link(title, "") if self.has("self link", 0.15) else title)

    def neighbours(self) -> str:
        """Links to the pages before and after this one."""
        texts, shape = self.texts, self.habit("neighbours", "lines", "row", "table", "bare")
        items = [f"{texts.label(side)} {link(texts.title())}" for side in ("previous", "next")]
        if shape == "table":
            cells = "".join(f"<td>{link(texts.label(side))}</td>" for side in ("previous", "up", "next"))
            return self.box("pager", f"<table><tr>{cells}<tr><td>{texts.title()}<td><td>{texts.title()}</table>")
        if shape == "bare":
            items = [link(texts.title()) for _ in items]
        return self.box("pager", f"<p>{', '.join(items)}</p>" if shape == "row" else "<p>" + "<p>".join(items))

    def contents(self, title: str) -> str:
        """A manual's whole table of contents, opened at this page. It may be many times as long as the text."""
        words = self.habit("chapter names", self.texts.title, self.texts.title, self.texts.identifier)
        if not self._chapters:
            self._chapters = [words() for _ in self.times(8, 25, 60, 150, 250)]
        opened = [title, *(words() for _ in self.times(0, 3, 10, 30))]
        at = self.random.randrange(len(self._chapters))
        return self._chapter_list(self._chapters[:at], self._chapter_list(opened), self._chapters[at:])

    def _chapter_list(self, before: list[str], opened: str = "", after: Sequence[str] = ()) -> str:
        if self.has("contents in a table", 0.2):
            around, each, nest = "<table>{}</table>", "<tr><td>{0}.{0}<td>{1}", "<tr><td><td>{}"
        else:
            around, each, nest = "<ul>{}</ul>", "<li>{1}</li>", "<li>{}</li>"
        rows = [each.format(number, link(name)) for number, name in enumerate([*before, *after], 1)]
        rows.insert(len(before), nest.format(opened) * bool(opened))
        return around.format("".join(rows))

    def page(self, title: str, main: str, has_contents: bool) -> str:
        texts = self.texts
        side = self.box("contents", self.contents(title)) if has_contents else ""
        trail = f"{link(self.name, '/')} » {link(texts.menu_word())} » {title * self.has('title in trail')}"
        main = self.line("crumb", trail) * self.has("trail") + main
        columns = [self.box("main", main) if self.has("main box", 0.8) else main, self.box("side", side + self._side)]
        columns = columns[:: self.habit("side first", 1, 1, -1)]
        middle = self.box("wrap", "".join(columns)) if self.has("wrap") else "".join(columns)
        if self.style == "tables":
            middle = "<table><tr><td>" + "<td>".join(columns) + "</table>"
        updated = f"<p>{texts.label('updated')} {texts.date()}</p>" * self.has("last change", 0.25)
        head = self.habit("title", *_TITLES).format(title, self.name)
        return f"<title>{head}</title><body>{self._masthead}{middle}{self.box('footer', self._footer + updated)}"

    def _make_masthead(self) -> str:
        texts = self.texts
        name = self.habit("logo", "<h1>{}</h1>", "<h1><a href='/'>{}</a></h1>", "<div>{}</div>", "").format(self.name)
        slogan = self.habit("slogan", "", "", "<p>{}</p>", "<h2>{}</h2>").format(texts.sentence())
        menu = self.links("menu", [link(texts.menu_word()) for _ in self.times(0, 3, 5, 8, 20)])
        return self.box("masthead", name + slogan) + menu

    def _make_side(self) -> str:
        texts, widgets = self.texts, []
        for _ in self.times(0, 0, 1, 2, 4):
            if self.maybe(0.25):
                inner = f"<p>{texts.paragraph()}</p>"
            else:
                words = texts.title if self.maybe(0.5) else texts.menu_word
                inner = self.links("widget-list", [link(words()) for _ in self.times(4, 6, 12)])
            widgets.append(self.box("widget", f"<h3>{texts.menu_word()}</h3>{inner}"))
        return "".join(widgets)

    def _make_footer(self) -> str:
        texts = self.texts
        lines = [
            texts.small_print(),
            f"{texts.any_label('contact')} {texts.phrase(2)} {texts.number()}",
            texts.sentence() * (self.style in ("named", "html5")),
        ]
        return "".join(f"<p>{line}</p>" for line in lines if line and self.maybe(0.5))
