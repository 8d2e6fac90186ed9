"""The trail from a site's home page down to a page."""

import json

import pytest

from mainblock import extract
from mainblock.models.content.breadcrumbs import find_breadcrumbs
from tests.support.pages import ENGLISH, URL, modern, walked

HOME, NEWS = "<a href='/'>Home</a>", "<a href='/news/'>News</a>"


@pytest.mark.parametrize(
    ("html", "steps"),
    [
        (f"<ol class=breadcrumb><li>{HOME}<li>{NEWS}<li>Mills - a history</ol>", ["Home", "News", "Mills - a history"]),
        (f"<nav aria-label=Breadcrumb>{HOME} / {NEWS} / TCP/IP</nav>", ["Home", "News", "TCP/IP"]),
        ("<div>当前位置：<a href='/'>首页</a>&gt;&gt;<a href='/t/'>通知</a>&gt;&gt;正文</div>", ["首页", "通知"]),
        (f"<p>You are here: {HOME} - {NEWS}</p>", ["Home", "News"]),
        (f"<p>{HOME} » {NEWS} » Mills</p>", ["Home", "News", "Mills"]),
        (f"<ul><li>{HOME} »<li>{NEWS} »<li>Mills</ul><p>Text</p>", ["Home", "News", "Mills"]),
        (f"<p>{HOME} | {NEWS} | <a href='/2'>Next »</a></p>", []),
        (f"<div class=crumbs>Du bist hier: {HOME} {NEWS}</div>", ["Home", "News"]),
        ("<div class=crumbs><a href=/1>← Mills</a> <a href=/3>Ferries</a></div>", []),
        (f"<p>Choose File > Save, as {NEWS} says.</p>", []),
    ],
)
def test_a_trail_is_read_step_by_step(html, steps):
    assert find_breadcrumbs(walked(html)) == steps


def test_a_declared_trail_stands_in_for_a_shown_one():
    steps = [{"position": 10, "name": "Mills"}, {"position": 2, "item": {"name": "News"}}]
    trail = json.dumps({"@type": "BreadcrumbList", "itemListElement": steps})
    html = modern(ENGLISH, head=f'<script type="application/ld+json">{trail}</script>')
    assert extract(html, URL)["breadcrumbs"] == ["News", "Mills"]
