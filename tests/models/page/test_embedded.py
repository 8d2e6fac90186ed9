"""Bodies that only a page's scripts would show."""

import json

import pytest

from tests.support.pages import CHINESE, ENGLISH, paragraphs, walked


def as_json(value):
    return json.dumps(value).replace("</", "<\\/")


def data(value, kind="application/json"):
    return f'<script type="{kind}">{as_json(value)}</script>'


def flight(payload):
    halves = payload[:70], payload[70:]
    return "".join(f"<script>self.__next_f.push([1,{as_json(half)}])</script>" for half in halves)


def sized_row(html):
    holder = ["$", "div", None, {"dangerouslySetInnerHTML": {"__html": "$a"}}]
    return f'1:I["chunk.js"]\na:T{len(html.encode()):x},{html}b:{json.dumps(holder)}\n'


HOLDERS = {
    "json-ld": lambda body: data({"@type": "Article", "articleBody": "\n".join(body)}, "application/ld+json"),
    "html in json": lambda body: data({"props": {"post": {"teaser": body[0], "story": paragraphs(body)}}}),
    "rich text": lambda body: data({"body": [{"type": "paragraph", "children": [{"text": text}]} for text in body]}),
    "state": lambda body: f"<script>window.STATE = {as_json({'content': paragraphs(body)})};go()</script>",
    "program": lambda body: f"<script>show({{id: n, content: {as_json(paragraphs(body))}}})</script>",
    "components": lambda body: flight(f"5:{json.dumps([['$', 'p', None, {'children': text}] for text in body])}\n"),
    "component html": lambda body: flight(sized_row(paragraphs(body))),
    "script template": lambda body: f"<script type=text/template>{paragraphs(body)}</script>",
    "template": lambda body: f"<template>{paragraphs(body)}</template>",
    "textarea": lambda body: f"<textarea hidden>{paragraphs(body)}</textarea>",
}


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
@pytest.mark.parametrize("story", [ENGLISH, CHINESE], ids=["en", "zh"])
def test_a_body_is_revealed_only_where_the_page_lacks_it(holder, story):
    assert walked(f"<h1>{story.title}</h1>{holder(story.body)}").texts == [story.title, *story.body]
    assert walked(paragraphs(story.body) + holder(story.body)).texts == story.body


def test_the_bodies_in_a_lists_data_are_not_its_own():
    posts = [{"content": paragraphs([f"Post {number}", *ENGLISH.body[number:]] * 2)} for number in range(2)]
    assert walked(f"<h1>News</h1>{data(posts)}").texts == ["News"]


def test_a_template_with_blanks_to_fill_is_no_body():
    template = paragraphs(["Dear {{ name }}", *ENGLISH.body])
    assert walked(f"<h1>Letters</h1><script type=text/template>{template}</script>").texts == ["Letters"]
