"""What a made page has inside its text."""

from collections.abc import Callable

from mainblock.models.training.made.theme import Theme, either, link, own

_OUTWARD = "https://elsewhere.example/page"
_PARAGRAPHS = (
    *["<p>{}</p>"] * 5,
    "<div>{}</div>",
    "{}<br><br>",
    "<p><span>{}</span></p>",
    "<section><p>{}</p></section>",
    "<dd>{}</dd>",
)


def line(theme: Theme, text: str) -> str:
    return theme.habit("paragraph", *_PARAGRAPHS).format(own(text))


def paragraph(theme: Theme) -> str:
    texts = theme.texts
    cited = f" {link(texts.phrase(2), theme.random.choice([_OUTWARD, '/a']))} {texts.sentence()}" * theme.maybe(0.2)
    return line(theme, texts.paragraph() + cited)


def _heading_words(theme: Theme) -> str:
    texts = theme.texts
    if theme.is_generated:
        return theme.habit(f"heading {theme.random.randrange(4)}", texts.phrase(1))
    kinds = [texts.phrase(1), texts.title(), texts.any_label("section"), texts.any_label("stock heading")]
    return theme.random.choices(kinds, [3, 3, 3, 1])[0]


def heading(theme: Theme, words: str) -> str:
    shape = theme.habit("heading", "<h2>{}</h2>", "<h2>{}</h2>", "<h3>{}</h3>", "<h4>{}</h4>", "<p><b>{}</b></p>")
    if theme.has("boxed headings", 0.15):
        shape = theme.habit(
            "box", "<section><section><span>{}</span></section></section>", '<div class="title">{}</div>'
        )
    return shape.format(link(own(words), "#a") if theme.has("linked headings", 0.15) else own(words))


def short_lines(theme: Theme) -> str:
    return "".join(line(theme, theme.texts.phrase(theme.random.randint(1, 4))) for _ in theme.times(1, 1, 2, 5))


def ending(theme: Theme, words: str) -> str:
    """A short last line, at times after a picture or in a box that an editor has put around it."""
    return theme.random.choice(["{}", "<p><img src='a.jpg'></p>{}", "<section><section>{}</section></section>"]).format(
        line(theme, words)
    )


def speech(theme: Theme) -> str:
    return "".join(line(theme, f"— {theme.texts.phrase(1)}{theme.random.choice('.?!')}") for _ in theme.times(1, 2, 4))


def items(theme: Theme) -> str:
    words = theme.random.choice([1, 2, 6])
    return "<ul>" + "".join(f"<li>{own(theme.texts.phrase(words))}" for _ in theme.times(2, 4, 9)) + "</ul>"


def link_lines(theme: Theme) -> str:
    """Links that the author gives: one on a line of its own, or a list under a few words."""
    texts, href = theme.texts, theme.random.choice([_OUTWARD, _OUTWARD, "/a"])
    if theme.maybe(0.5):
        return line(
            theme, f"{texts.phrase(1)}: " * theme.maybe(0.5) + link(theme.random.choice([texts.title(), href]), href)
        )
    links = "".join(f"<li>{link(own(texts.title()), href)}" for _ in theme.times(1, 2, 3, 6))
    return line(theme, f"{texts.phrase(3)}:") + f"<ul>{links}</ul>"


def code(theme: Theme) -> str:
    licence = f"{theme.texts.small_print()}\n" * theme.maybe(0.05)
    piece = f"<pre>{own(licence + theme.texts.code())}</pre>"
    return theme.box("highlight", piece) if theme.has("code in a box") else piece


def quote(theme: Theme) -> str:
    texts = theme.texts
    if theme.maybe(0.4):  # a post from a social network, all of it a link
        card = f"<div>{either(texts.user())}</div><div>{own(texts.sentence())}</div><div>{either(texts.date())}</div>"
        return f'<div class="tweet">{link(card, _OUTWARD)}</div>'
    return f"<blockquote><p>{own(texts.paragraph(2))}</p></blockquote>"


def note(theme: Theme) -> str:
    said = f"<p>{own(theme.texts.any_label('note'))}</p><p>{own(theme.texts.paragraph(2))}</p>"
    if theme.style == "named":
        return f'<div class="{theme.habit("note", "note", "warning", "sidebar", "admonition", "alert")}">{said}</div>'
    return theme.box("note", said)


def table(theme: Theme) -> str:
    texts = theme.texts
    kinds: list[Callable[[], str]] = [texts.number, texts.identifier, texts.title, texts.date]
    kinds.append(lambda: link(texts.identifier()))
    columns: list[Callable[[], str]] = [
        lambda: texts.phrase(1),
        *theme.random.choices(kinds, k=theme.random.randint(1, 4)),
    ]
    names = [texts.phrase(1) for _ in columns]
    if theme.is_generated:
        names = [theme.habit(f"column {number}", name) for number, name in enumerate(names)]
    if theme.has("grids", 0.15):
        cells = [*names, *(cell() for _ in theme.times(1, 2, 5) for cell in columns)]
        return theme.box("grid", "".join(f"<div>{own(cell)}</div>" for cell in cells))
    head = "".join(f"<th>{own(name)}" for name in names)
    rows = "".join("<tr>" + "".join(f"<td>{own(cell())}" for cell in columns) for _ in theme.times(1, 2, 5, 12))
    return f"<table><tr>{head}{rows}</table>"


def advert(theme: Theme) -> str:
    """A box amid the text, which is no content."""
    texts = theme.texts
    said = f"{texts.label('advert')} {link(texts.title(), _OUTWARD)}" if theme.maybe(0.6) else texts.small_print()
    return f'<div class="{theme.habit("advert", "ad", "promo", "banner", texts.user())}">{said}</div>' * theme.has(
        "adverts"
    )


def terms(theme: Theme) -> str:
    """Entries of a reference: a signature, often with links to its types, and what it does."""
    texts, entries = theme.texts, []
    for _ in theme.times(1, 2, 4, 8):
        kind = link(texts.identifier()) if theme.has("linked types") else texts.user()
        term = theme.random.choice([f"--{texts.user()}", f"{kind} {texts.identifier()}({kind} {texts.user()})"])
        said = theme.random.choice([texts.sentence(), texts.paragraph(), link(texts.identifier()), texts.phrase(2)])
        said = theme.habit("stock sentence", said) if theme.is_generated and theme.maybe(0.2) else said
        fields = f"<dl><dt>{own(texts.any_label('section'))}:<dd>{own(link(texts.identifier()))}</dl>" * theme.maybe(
            0.3
        )
        shape = theme.habit(
            "term", "<dl><dt>{}</dt><dd><p>{}</p>{}</dd></dl>", "<ul><li><h4>{}</h4><div>{}</div>{}</ul>"
        )
        entries.append(shape.format(own(term), own(said), fields))
    return "".join(entries)


def members(theme: Theme) -> str:
    """What a class inherits, or a page refers to: nothing but names, each a link."""
    texts = theme.texts
    names = ", ".join(link(texts.identifier(), theme.habit("members", "/a", _OUTWARD)) for _ in theme.times(3, 9, 40))
    return theme.box(
        "inherited", f"<h4>{either(texts.phrase(2) + ' ' + link(texts.identifier()))}</h4><p>{either(names)}</p>"
    )


def cross_reference(theme: Theme) -> str:
    """A manual points to its other pages in a sentence."""
    texts = theme.texts
    names = ", ".join(link(texts.identifier()) for _ in theme.times(1, 2, 3))
    return line(theme, f"{texts.label('see also')} {names}{'。' if texts.is_chinese else '.'}")


def last_section(theme: Theme) -> str:
    """The section of cross-references that ends each page of a reference."""
    names = ", ".join(link(theme.texts.identifier()) for _ in theme.times(1, 2, 4, 8))
    return _section(theme, heading(theme, theme.texts.label("see also")) + line(theme, names))


def references(theme: Theme) -> str:
    """Footnotes or sources, at the end of the text."""
    texts, notes = theme.texts, []
    for _ in theme.times(1, 2, 3, 8):
        cited = link(texts.title(), _OUTWARD)
        notes.append(theme.random.choice([texts.sentence(), cited, f"{texts.phrase(1)} {cited}, {texts.number()}."]))
    listed = "<ol>" + "".join(f"<li><p>{own(one)}</p>" for one in notes) + "</ol>"
    if theme.has("notes number themselves", 0.4):
        marked = (own(f"{link(f'<sup>[{number}]</sup>', '#a')} {one}") for number, one in enumerate(notes, 1))
        listed = "".join(theme.box("footnote", f"<p>{one}</p>") for one in marked)
    if theme.maybe(0.5):
        return theme.box("footnotes", "<hr>" * theme.maybe(0.5) + listed)
    return f"<h2>{either(texts.any_label('references'))}</h2>{listed}"


Maker = Callable[[Theme], str]
# How often each kind of text has each of these.
ARTICLE: dict[Maker, int] = {paragraph: 30, short_lines: 3, items: 2, link_lines: 3, quote: 3, table: 1, advert: 2}
TECHNICAL = ARTICLE | {paragraph: 16, code: 8}
MANUAL: dict[Maker, int] = {
    paragraph: 10,
    items: 2,
    link_lines: 2,
    code: 4,
    note: 1,
    table: 1,
    terms: 3,
    cross_reference: 1,
}
REFERENCE: dict[Maker, int] = {
    paragraph: 2,
    link_lines: 1,
    code: 2,
    table: 2,
    terms: 5,
    members: 4,
    cross_reference: 1,
}
DIALOGUE: dict[Maker, int] = {paragraph: 2, speech: 1}
NOTICE: dict[Maker, int] = {paragraph: 10, short_lines: 4, table: 1}
POST: dict[Maker, int] = {paragraph: 8, short_lines: 5, quote: 1, code: 1, link_lines: 1}


def run_of(theme: Theme, mix: dict[Maker, int], count: int) -> str:
    return "".join(maker(theme) for maker in theme.random.choices(list(mix), list(mix.values()), k=count))


def sections(theme: Theme, mix: dict[Maker, int], count: int) -> str:
    parts = []
    for _ in range(count):
        text = heading(theme, _heading_words(theme)) + run_of(theme, mix, theme.random.randint(1, 4))
        has_bar = mix is MANUAL and theme.has("neighbours above each section", 0.2)
        parts.append(theme.neighbours() * has_bar + _section(theme, text))
    return "".join(parts)


def _section(theme: Theme, inner: str) -> str:
    return theme.box("section", inner) if theme.has("nested sections", 0.4) else inner
