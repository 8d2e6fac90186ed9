"""The four kinds of made site. Each function gives one page: its title, and the markup inside the site's frame."""

from collections.abc import Callable
from typing import NamedTuple

from mainblock.models.training.made import bodies
from mainblock.models.training.made.theme import Theme, either, link, own

Made = tuple[str, str]


def _story(theme: Theme, head: str, text: str, trailers: list[str]) -> str:
    """The first trailers may share the text's box, and on a plain site the headline does too."""
    inside = theme.habit("trailers inside", 0, 0, 1, 3, len(trailers))
    text += "".join(trailers[:inside])
    return theme.box(
        "story", head + (theme.box("body", text) if theme.has("body box", 0.8) else text) + "".join(trailers[inside:])
    )


def _byline(theme: Theme) -> str:
    texts = theme.texts
    facts = [f"{texts.label('posted')} {texts.date()}"]
    facts += [f"{texts.label('by')} {theme.habit('author', texts.user())}"] * theme.has("names author")
    facts += [f"{texts.label('views')} {texts.number()}"] * theme.has("counts views", 0.3)
    return theme.line("meta", theme.habit("facts parted by", " ", " | ", "<br>").join(facts))


def _trailers(theme: Theme) -> list[str]:
    texts = theme.texts
    teasers = [link(texts.title()) for _ in range(theme.habit("teasers", 3, 5, 10))]
    tools = theme.habit("tools", texts.label("tools"), link(texts.label("tools"), "#"), link(texts.label("write")))
    # Without a name on their box, nothing on one page would tell these sentences from the text's last ones.
    is_named = theme.style in ("named", "html5")
    offered = {
        "licence": theme.line("licence", theme.habit("licence", texts.small_print())),
        "appeal": theme.box("donate", theme.habit("appeal", f"<p>{texts.sentence()}</p>")) * is_named,
        "tools": theme.line("share", tools),
        "editor": theme.line("editor", f"{texts.label('editor')} {texts.user()}"),
        "tags": theme.line("tags", f"{texts.label('tags')} {link(texts.phrase(1))}, {link(texts.phrase(1))}"),
        "author": theme.box("author-box", theme.habit("bio", f"<h4>{texts.user()}</h4>{texts.paragraph()}")) * is_named,
        "neighbours": theme.neighbours(),
        "related": theme.box("related", f"<h3>{texts.label('related')}</h3>{theme.links('more', teasers)}"),
    }
    return [markup for name, markup in offered.items() if theme.has(f"shows {name}", 0.35)]


def _comments(theme: Theme) -> str:
    texts, comments = theme.texts, []
    for _ in theme.times(0, 0, 1, 1, 2, 6):
        said = "".join(f"<p>{texts.paragraph()}</p>" for _ in theme.times(1, 1, 3))
        signed = f"<div>{link(texts.user())} {texts.label('says')}</div><div>{link(texts.date(), '#c')}</div>"
        comments.append(theme.box("comment", signed + said + link(texts.label("reply"), "#r")))
    return theme.box("comments", f"<h3>{texts.label('comments')}</h3>{''.join(comments)}") * bool(comments)


def _blog_text(theme: Theme) -> str:
    mix = theme.habit("mix", *[bodies.ARTICLE, bodies.TECHNICAL] * 4, bodies.DIALOGUE)
    text = bodies.paragraph(theme) * theme.maybe(0.8) + bodies.run_of(theme, mix, theme.random.choice([1, 1, 2, 4, 8]))
    return text + bodies.sections(theme, mix, theme.random.choice([0, 0, 0, 2, 5]))


def blog_post(theme: Theme) -> Made:
    title = theme.texts.title()
    last_words = f"{theme.texts.phrase(2)}{'。' if theme.texts.is_chinese else '.'}"
    text = _blog_text(theme) + bodies.ending(theme, last_words) * theme.maybe(0.3)
    text += bodies.references(theme) * theme.maybe(0.15)
    story = _story(theme, theme.headline(title) + _byline(theme), text, _trailers(theme))
    return title, story + _comments(theme) * theme.has("comments", 0.6)


def blog_list(theme: Theme) -> Made:
    """Posts, whole or cut short, each under a link to its own page."""
    texts, shape = theme.texts, theme.habit("front page", "whole", "whole", "teasers", "titles")
    if shape == "titles" or theme.maybe(0.15):
        return notice_list(theme)
    stories = []
    for _ in theme.times(1, 2, 3, 5, 10, 10):
        teaser = f"<p>{texts.paragraph(theme.habit('teaser', 2, 2, 6))}{theme.habit('cut', '', '…', ' […]')}</p>"
        # An empty link may cover the whole card.
        is_card = shape == "teasers" and theme.has("cards", 0.2)
        teaser += link("" if is_card else texts.label("more"))
        item = theme.habit("item", "<h2>{}</h2>", "<h1>{}</h1>", "<h3>{}</h3>", "<div>{}</div>")
        head = item.format(texts.title() if is_card else link(texts.title()))
        stories.append(_story(theme, head + _byline(theme), _blog_text(theme) if shape == "whole" else teaser, []))
    title = texts.phrase(1)
    return title, f"<h1>{title}</h1>" * theme.has("names its lists") + "".join(stories) + _page_numbers(theme)


def _page_numbers(theme: Theme) -> str:
    return theme.box("pager", " ".join([*(link(str(page)) for page in range(1, 5)), link(theme.texts.label("next"))]))


def notice(theme: Theme) -> Made:
    texts, title = theme.texts, theme.texts.phrase(5)
    files = [
        link(f"{texts.title()}.{theme.random.choice(['doc', 'pdf', 'xls'])}", "/f/1.pdf")
        for _ in theme.times(0, 0, 1, 2, 5)
    ]
    if theme.maybe(0.3):
        files = [link(texts.title(), "/f/1.doc") for _ in files]
    opening = [f"{texts.phrase(1)}〔2020〕{texts.number()}"] * theme.maybe(0.2) + [f"{texts.phrase(2)}:"] * theme.maybe(
        0.4
    )
    closing = [f"{texts.any_label('contact')} {texts.phrase(1)} {texts.number()}" for _ in theme.times(0, 0, 1, 3)]
    closing += [texts.any_label("closing")] * theme.maybe(0.3)
    closing += [f"{texts.label('attachment') * theme.maybe(0.6)} {file}" for file in files]
    signed = [theme.habit("issuer", texts.phrase(2)), texts.date("{0}年{1}月{2}日" * texts.is_chinese)]
    closing = [*closing, *signed * theme.maybe(0.6)] if theme.maybe(0.7) else [*signed, *closing]
    text = bodies.run_of(theme, bodies.NOTICE, theme.random.choice([0 if files else 1, 1, 1, 2, 4, 10]))
    text = "".join([*(bodies.line(theme, one) for one in opening), text, *(bodies.line(theme, one) for one in closing)])
    return title, _story(theme, theme.headline(title) + _byline(theme), text, _trailers(theme))


def notice_list(theme: Theme) -> Made:
    texts, title = theme.texts, theme.texts.menu_word()
    rows = [f"{link(texts.phrase(5))} <span>{texts.date()}</span>" for _ in theme.times(2, 5, 15, 25)]
    return title, f"<h2>{title}</h2>{theme.links('list', rows)}{_page_numbers(theme)}"


def manual_page(theme: Theme) -> Made:
    texts, mix = theme.texts, theme.habit("mix", bodies.MANUAL, bodies.MANUAL, bodies.REFERENCE)
    title = texts.identifier() if mix is bodies.REFERENCE else texts.phrase(2)
    opening = theme.habit("opening", "text", "text", "summary", "section")
    text = bodies.run_of(theme, mix, theme.random.randint(1, 3)) if opening == "text" else ""
    head = theme.headline(title)
    if opening == "summary":
        said = own(f"{title} - {texts.phrase(3)}")
        summary = f"<h2>{either(texts.label('section'))}</h2>" + theme.box("abstract", f"<p>{said}</p>")
        head, text = (theme.box("masthead", head + summary), "") if theme.has("summary in head") else (head, summary)
    contents = [link(either(texts.phrase(2)), "#a") for _ in theme.times(2, 5, 9)]
    text += theme.links("toc", contents) * (theme.has("contents", 0.4) and theme.maybe(0.7))
    text += bodies.sections(theme, mix, theme.random.choice([int(opening != "text"), 1, 2, 4, 8]))
    text += bodies.last_section(theme) * (theme.has("cross-references", 0.3) and theme.maybe(0.6))
    text += bodies.references(theme) * theme.maybe(0.12)
    if theme.maybe(0.12):  # a chapter's first page: a paragraph or two, and its sections
        chapters = "".join(f"<li>{link(either(texts.phrase(2)))}" for _ in theme.times(3, 6, 12))
        text = "".join(bodies.paragraph(theme) for _ in theme.times(2, 3)) + f"<ul>{chapters}</ul>"
    above = theme.neighbours() * theme.has("neighbours above")
    below = [theme.neighbours()] * theme.has("neighbours below", 0.7)
    return title, above + _story(theme, head, text, below)


def manual_index(theme: Theme) -> Made:
    texts, title = theme.texts, theme.texts.any_label(theme.random.choice(["contents", "contents", "search"]))
    shape = theme.random.choice(["{0}", "{0}", "{0} - {1}", "{0} — {1}", "{2}, {3} {0}", "{0}: {3} {4}"])
    rows = [
        shape.format(
            link(texts.identifier() if theme.maybe(0.5) else texts.phrase(2)),
            texts.phrase(3),
            texts.identifier(),
            texts.label("by"),
            link(texts.phrase(1)),
        )
        for _ in theme.times(8, 20, 60, 150, 400)
    ]
    listed = theme.random.choice(["<ul><li>" + "<li>".join(rows) + "</ul>", "<dl><dt>" + "<dt>".join(rows) + "</dl>"])
    text = f"<p>{texts.sentence()}</p>" * theme.maybe(0.4) + listed * (not title.startswith(("Search", "Type", "搜")))
    return title, theme.neighbours() * theme.has("neighbours above") + _story(theme, theme.headline(title), text, [])


def thread(theme: Theme) -> Made:
    title = theme.texts.title()
    posts = "".join(_post(theme, title, number) for number in theme.times(1, 1, 2, 3, 5, 9, 15))
    if theme.habit("posts", "boxes", "boxes", "rows") == "rows":
        posts = f"<table><tr><th>{theme.texts.label('column')}<th>{theme.texts.label('subject')}{posts}</table>"
    rules = theme.habit("rules", "".join(f"{theme.texts.phrase(3)}.<br>" for _ in theme.times(0, 0, 5)))
    return title, theme.headline(title) + posts + _page_numbers(theme) * theme.has("paged") + theme.box("rules", rules)


def _post(theme: Theme, title: str, number: int) -> str:
    texts, member = theme.texts, theme.random.randrange(25)
    user = theme.habit(f"user {member}", texts.user())
    facts = [f"{texts.any_label('posts')} {texts.number()}" for _ in range(theme.habit("card lines", 0, 1, 3))]
    card = theme.box("card", "<br>".join([link(user), *facts]))
    subject = f" {texts.label('subject')} {'Re: ' * bool(number)}{title}" * theme.has("repeats subject", 0.4)
    signed = f"{texts.label('by')} {link(user)} " * theme.has("signs posts", 0.4)
    head = theme.box(
        "meta", f"{signed}{texts.label('posted')} {texts.date()}{subject}{'.' * theme.has('full stop', 0.3)}"
    )
    text = bodies.run_of(theme, bodies.POST, theme.random.choice([1, 1, 2, 4]))
    motto = theme.habit(f"motto {member}", "", texts.sentence(), f"{texts.phrase(2)}<br>{link(texts.phrase(2))}")
    shape = theme.habit("signatures", "", "box", "rule", "rule")
    signature = {"box": theme.box("signature", motto), "rule": f"<br>{'_' * 17}<br>{motto}"}.get(shape, "") * bool(
        motto
    )
    edited = f"<div>{texts.label('updated')} {texts.date()}</div>" * theme.maybe(0.05)
    said = theme.box("body", text + signature) if theme.has("signature inside") else theme.box("body", text) + signature
    buttons = theme.box("buttons", " ".join(link(texts.label("reply")) for _ in range(theme.habit("buttons", 0, 1, 3))))
    if theme.habit("posts", "boxes", "boxes", "rows") == "rows":
        return f"<tr><td>{card}<td>{head}{said}{edited}<tr><td><td>{buttons}"
    return theme.box("post", card + head + said + edited + buttons)


def board(theme: Theme) -> Made:
    """A table of threads, each with its counts, its author and the time of its last post."""
    texts, title, rows = theme.texts, theme.texts.phrase(1), []
    name = theme.habit("member", "{}", "<a href='/u'>{}</a>")
    for _ in theme.times(2, 5, 20, 40):
        about = f"<br>{texts.sentence()}" * theme.has("describes threads", 0.2)
        last = f"{texts.date()}<br>{name.format(texts.user())}"
        cells = [link(texts.title()) + about, texts.number(), name.format(texts.user()), texts.number(), last]
        rows.append(cells[: theme.habit("columns", 2, 3, 5, 5)])
    if theme.has("board is a table", 0.7):
        head = "".join(f"<th>{texts.any_label('column')}" for _ in rows[0])
        listed = f"<table><tr>{head}" + "".join("<tr><td>" + "<td>".join(cells) for cells in rows) + "</table>"
    elif theme.has("board has sentences"):
        said = f"{texts.label('by')} {{2}} · {{4}} · {{1}} {texts.label('posts')}"
        listed = "".join(theme.box("post", f"<div>{cells[0]}</div><p>{said.format(*cells * 3)}</p>") for cells in rows)
    else:
        listed = "".join(theme.box("post", "".join(f"<div>{cell}</div>" for cell in cells)) for cells in rows)
    return title, theme.headline(title) + theme.box("list", listed) + _page_numbers(theme)


class Kind(NamedTuple):
    make_topic: Callable[[Theme], Made]
    make_list: Callable[[Theme], Made]
    # The forms that their URLs may have
    topic_urls: str
    list_urls: str


KINDS = {
    "article": Kind(
        blog_post,
        blog_list,
        "{year}/05/{slug}/ {slug}/ posts/{n}.html ?p={n}",
        "page/{n}/ tag/{word}/ category/{word}/ {year}/05/ {word}/ ?cat={n}",
    ),
    "notice": Kind(
        notice,
        notice_list,
        "info/10/{n}.htm {word}/t{year}0501_{n}.html show.asp?id={n}",
        "{word}/ {word}/index_{n}.html {word}/{n}.htm list.asp?id={n}",
    ),
    "manual": Kind(
        manual_page,
        manual_index,
        "{slug}.html doc/{word}/{word}.html {word}/",
        "{word}.html {word}-index.html sitemap.html doc/{word}/index.html {word}/",
    ),
    "forum": Kind(
        thread,
        board,
        "viewtopic.php?t={n} thread-{n}-1-1.html t/{slug}/{n} node/{n}",
        "viewforum.php?f={n} forum-{n}-1.html c/{word} board/{n}",
    ),
}
