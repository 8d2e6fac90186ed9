"""What the shipped models choose on pages of our own."""

import json

import pytest

from mainblock import extract
from tests.support.pages import (
    CHINESE,
    ENGLISH,
    STORIES,
    URL,
    amid_story,
    links,
    modern,
    nameless,
    paragraphs,
    tabled,
    walked,
)

BODY = "\n".join(ENGLISH.body)


@pytest.mark.parametrize("layout", [modern, tabled, nameless])
@pytest.mark.parametrize("language", STORIES)
def test_the_body_alone_is_kept_in_any_language_and_layout(language, layout):
    story = STORIES[language]
    record = extract(layout(story), URL)
    assert (record["is_topic"], record["kind"], record["language"]) == (True, "article", language)
    assert (record["title"], record["text"].splitlines()) == (story.title, story.body)


@pytest.mark.parametrize(
    "furniture",
    [
        '<div class="ad-slot"><span>Advertisement</span><a href="https://ads.test/">Cheap flights all summer</a></div>',
        '<div class="share"><a href="/s/1">Share</a> <a href="/s/2">Email</a> <a href="/s/3">Print</a></div>',
        f'<div class="related"><h3>Read more</h3><ul>{links(ENGLISH.others)}</ul></div>',
        '<figure><img src="/mill.jpg"><figcaption>Photo: The Valley Post</figcaption></figure>',
        f'<blockquote class="pull">{ENGLISH.body[0]}</blockquote>',
        '<div style="display:none">cheap pills, best casino bonus, buy now online</div>',
        "<noscript><p>Please enable JavaScript to view the map.</p></noscript>",
    ],
    ids=["advert", "share bar", "related", "caption", "pull quote", "hidden spam", "script notice"],
)
def test_what_splits_a_body_is_left_out(furniture):
    assert amid_story(furniture)["text"] == BODY


def test_a_passage_of_short_lines_is_kept_once_but_one_short_line_may_recur():
    steps = ["Open the sluice slowly.", "Wait until the wheel turns.", "Lower the upper stone.", "Then pour the grain."]
    assert amid_story(paragraphs(steps * 2))["text"].splitlines()[2:-2] == steps
    assert amid_story(paragraphs([*steps, steps[0]]))["text"].splitlines()[2:-2] == [*steps, steps[0]]


def test_a_long_sentence_with_a_link_may_open_with_a_stock_word():
    rest = "the new wheel is fed from above, which suits a small stream with a steep fall."
    assert not walked(f'<p>Similar to the <a href="/m">old one</a>, {rest}</p>').stock.any()
    assert walked('<p>Similar <a href="/m">stories from the valley</a></p>').stock.any()


def test_a_manual_may_say_the_same_of_two_things():
    caution = "Raises an error if the sluice is still open, or if the stones have not yet come to a full stop."
    entries = [("lift(stone)", ENGLISH.body[0], caution), ("dress(stone)", ENGLISH.body[1], caution)]
    body = "".join(f"<dl><dt>{name}</dt><dd>{paragraphs(texts)}</dd></dl>" for name, *texts in entries)
    assert extract(modern(ENGLISH, body), URL)["text"].count(caution) == 2


def test_code_in_the_body_is_kept_however_it_is_wrapped():
    code = '<div class="widget toolbar"><div class="share"><pre>$ mill -v</pre></div></div>'
    assert amid_story(code)["text"].splitlines()[2] == "$ mill -v"


def test_a_consent_panel_is_left_out_however_well_it_reads():
    panel = paragraphs(f"{text} You may change that choice here, at any time." for text in ENGLISH.body)
    assert amid_story(f'<div id="cookie-consent">{panel}</div>')["text"] == BODY


def test_a_page_or_a_section_about_cookie_banners_keeps_its_text():
    whole = modern(ENGLISH).replace("<article>", '<article class="post tag-cookie-banners">')
    assert extract(whole, URL)["text"] == BODY
    part = f'{paragraphs(ENGLISH.body[:3])}<section id="cookie-banners">{paragraphs(ENGLISH.body[3:])}</section>'
    assert extract(modern(ENGLISH, part), URL)["text"] == BODY


def test_byline_cookie_notice_and_disclaimer_are_left_out():
    notice = (
        '<div class="cookie-bar"><p>We use cookies to improve this site. By continuing, you agree to them.</p></div>'
    )
    disclaimer = '<p class="disclaimer">Disclaimer: the views expressed here are the writer\'s own, and not ours.</p>'
    html = modern(ENGLISH, after=disclaimer + notice).replace("</h1>", '</h1><p class="byline">By Rural Desk</p>')
    record = extract(html, URL)
    assert (record["text"], record["author"]) == (BODY, "Rural Desk")


def test_a_body_in_separate_wrappers_comes_whole():
    halves = [
        f'<section><div class="text">{paragraphs(half)}</div></section>'
        for half in (ENGLISH.body[:2], ENGLISH.body[2:])
    ]
    assert extract(modern(ENGLISH, '<div class="promo"><img src="/b.gif"></div>'.join(halves)), URL)["text"] == BODY


def test_a_manual_page_keeps_its_notes_its_cited_links_and_its_end():
    first, second, third, last = (f'<div class="text">{text}</div>' for text in ENGLISH.body)
    cited = '<div><a href="https://mills.test/wheels/oak">https://mills.test/wheels/oak</a></div>'
    pager = f"<ul>{links(['Previous', 'Up', 'Next'])}</ul>"
    html = (
        f'<title>{ENGLISH.title}</title>{pager}<div class="chapter"><h2>{ENGLISH.title}</h2>{first}'
        f'<div class="note">{second}</div>{third}{cited}<div class="part"><h3>Visits</h3>{last}</div></div>{pager}'
    )
    record = extract(html, "https://docs.example.org/guide/mill.html")
    assert record["is_topic"]
    assert [line for line in record["text"].splitlines() if line in ENGLISH.body] == ENGLISH.body


def test_a_notice_of_two_lines_is_a_topic_page():
    lines = ["因线路检修，4月2日8时至12时河东片区停电。", "请各位居民提前做好准备。"]
    record = extract(modern(CHINESE._replace(title="关于河东片区临时停电的通知"), paragraphs(lines)), URL)
    assert (record["is_topic"], record["text"].splitlines()) == (True, lines)


def test_a_body_that_a_script_would_show_is_found():
    hidden = modern(CHINESE, f'<div style="display:none">{paragraphs(CHINESE.body)}</div>')
    assert extract(hidden, URL)["text"].splitlines() == CHINESE.body
    data = json.dumps({"@type": "NewsArticle", "articleBody": BODY})
    assert extract(modern(ENGLISH, "", head=f'<script type="application/ld+json">{data}</script>'), URL)["text"] == BODY


def test_pictures_and_attachments_of_the_body_are_listed_as_absolute_urls():
    record = amid_story(
        '<p><img src="/blank.gif" data-src="wheel.jpg"><img src="/icons/star.png" width="16"></p>'
        '<p>The plans are in <a href="../plans.pdf">the report</a>, which the council published last week.</p>'
    )
    assert record["images"] == ["https://www.example.org/news/2025/03/18/wheel.jpg"]
    assert record["attachments"] == ["https://www.example.org/news/2025/03/plans.pdf"]


SAID = [
    "My sourdough stays flat, although the starter doubles within five hours. What am I doing wrong?",
    "It sounds overproofed. Try a shorter second rise, and keep the dough in the fridge overnight.",
    "Use stronger flour.",
    "The fridge did it, thank you. This morning's loaf is twice as tall, and the crumb is open.",
]


def test_readers_comments_go_to_posts_and_never_into_the_text():
    comments = "".join(
        f'<li class="comment"><span class="comment-author">reader{n}</span> <time>2025-03-2{n}</time>'
        f'<div class="comment-text"><p>{text}</p></div><a href="#r{n}">Reply</a></li>'
        for n, text in enumerate(SAID[:2])
    )
    record = extract(modern(ENGLISH, after=f'<div id="comments"><h3>2 comments</h3><ol>{comments}</ol></div>'), URL)
    assert (record["kind"], record["text"]) == ("article", BODY)
    assert record["posts"] == [{"text": SAID[n], "author": f"reader{n}", "published": f"2025-03-2{n}"} for n in (0, 1)]


def thread(title, texts, card, signature, buttons):
    posts = "".join(
        f'<div class="post" id="p{n}"><div class="postprofile"><a class="username" href="/u/{n}">user{n}</a>'
        f'<p>{card}{n * 41}</p></div><div class="postbody"><p class="date">2025-03-1{n} 09:30</p>'
        f'<div class="content">{text}</div><div class="signature">{signature}</div>{links(buttons, "{} ")}</div></div>'
        for n, text in enumerate(texts)
    )
    html = f'<title>{title}</title><ul>{links(ENGLISH.menu)}</ul><h1>{title}</h1><div class="thread">{posts}</div>'
    return extract(html, "https://www.example.org/forum/viewtopic.php?t=4821")


def test_a_thread_has_its_posts_without_cards_signatures_buttons_or_empty_replies():
    texts = [*SAID[:2], "bump", SAID[2], "+1", SAID[3]]
    record = thread("Flat sourdough", texts, "Posts: ", "Baking since the flood", ["Reply", "Quote"])
    assert (record["is_topic"], record["kind"], record["text"].splitlines()) == (True, "forum", SAID)
    assert record["posts"] == [
        {"text": texts[n], "author": f"user{n}", "published": f"2025-03-1{n}"} for n in (0, 1, 3, 5)
    ]


def test_an_answer_that_opens_with_code_keeps_it():
    texts = [SAID[0], f"<pre>x = 1</pre><p>{SAID[1]}</p>", *SAID[2:]]
    assert thread("Flat sourdough", texts, "Posts: ", "", ["Reply"])["posts"][1]["text"] == f"x = 1\n{SAID[1]}"


def test_the_preview_of_a_link_is_no_part_of_a_post():
    preview = f'<div class="onebox"><p>{ENGLISH.body[0]}</p></div>'
    record = thread("Flat sourdough", [SAID[0], SAID[1] + preview, *SAID[2:]], "Posts: ", "", ["Reply"])
    assert [post["text"] for post in record["posts"]] == SAID


def test_a_chinese_thread_loses_its_empty_replies_and_keeps_a_short_answer():
    real = [
        "馒头蒸出来总是发黄，面也发起来了，请问是什么原因？",
        "碱放多了。",
        "少放了一半碱，今天蒸的又白又软，多谢指点。",
    ]
    record = thread(
        "馒头发黄怎么办", [real[0], "沙发", "顶一下！", real[1], "赞", real[2]], "积分 ", "天天向上", ["回复", "举报"]
    )
    assert [post["text"] for post in record["posts"]] == record["text"].splitlines() == real


@pytest.mark.parametrize(
    "post",
    [
        "<table><tr><td><b>{user}</b><br>Posts: 12{n}</td><td><font>{when}</font><hr>{text}<br><br>{buttons}</table>",
        '<div><div><a href="/member/{n}">{user}</a> {when}</div><div>{text}</div><div>{buttons}</div></div>',
    ],
    ids=["tables", "divs"],
)
def test_a_thread_without_any_names_is_cut_into_posts(post):
    buttons = links(["Reply", "Quote"], "{} ")
    posts = (
        post.format(n=n, user=f"baker{n}", when=f"2025-03-1{n} 09:30", text=text, buttons=buttons)
        for n, text in enumerate(SAID)
    )
    html = f"<title>Flat bread</title><ul>{links(ENGLISH.menu)}</ul><h1>Flat bread</h1><div>{''.join(posts)}</div>"
    record = extract(html, "https://www.example.org/forum/thread-8802-1.html")
    assert record["is_topic"] and [post["text"] for post in record["posts"]] == SAID


def test_the_next_story_on_a_page_that_scrolls_on_is_left_out():
    second = f'<article><h1>{ENGLISH.others[0]}</h1><div class="content">{paragraphs(SAID)}</div></article>'
    assert extract(modern(ENGLISH, after=second), URL)["text"] == BODY


def test_teasers_with_summaries_are_left_out():
    cards = (
        f'<div class="card"><h3>{links([title], "{}")}</h3><p>{text}</p></div>'
        for title, text in zip(ENGLISH.others, SAID, strict=False)
    )
    assert extract(modern(ENGLISH, after="".join(cards)), URL)["text"] == BODY


def test_code_comes_without_its_line_numbers():
    code = '<table><tr><td class="gutter"><pre>1<br>2</pre><td class="code"><pre>if wet:<br>  grind()</pre></table>'
    assert amid_story(code)["text"].splitlines()[2:-2] == ["if wet:", "  grind()"]


def test_a_sentence_that_opens_like_a_button_stays():
    lines = ["Share prices are of no concern to the trust.", "Related species of oak were tried first."]
    assert amid_story(paragraphs(lines))["text"].splitlines()[2:-2] == lines


def test_a_manual_that_is_named_like_a_forum_keeps_its_entries():
    entry = '<dl class="post"><dt id="thread.{0}">Thread.{0}()</dt><dd class="message"><p>{1}</p></dd></dl>'
    names = ["start", "join", "reply", "quote", "post", "stop", "wait", "send"]
    entries = "".join(entry.format(name, text) for name, text in zip(names, ENGLISH.body + SAID, strict=True))
    record = extract(f'<h1>Threads</h1><div class="thread">{entries}</div>', "https://docs.example.org/api/work.html")
    assert record["kind"] == "article" and "Thread.join()" in record["text"]


@pytest.mark.parametrize(
    "heading", ["Shared Memory", "Login", "Registering Filters", "Tagged Unions", "Printing", "Subscribers"]
)
def test_a_sections_heading_stays_though_it_opens_like_a_stock_phrase(heading):
    assert amid_story(f"<h2>{heading}</h2>")["text"].splitlines()[2] == heading
