import pytest

from mainblock.crawler.site.findings import Findings
from mainblock.crawler.site.links import Survey
from mainblock.models.page.document import parse
from mainblock.pipelines.analysis import analyse
from mainblock.pipelines.options import Options
from tests.support.sites import anchors, article

APP = '<script src="/app.js"></script>'
FRAME = f"<nav><ul>{anchors('abcdef')}</ul></nav>{{}}<footer>Copyright 2025 The Harbour Town Council</footer>"


def is_hollow(html):
    document = parse(html, "https://a.test/news/1042.html")
    findings_of = Survey()(document)
    return Findings.unpack(findings_of(analyse(document, Options()))).hollow is not None


@pytest.mark.parametrize(
    "html",
    [
        f"<body>{APP}",
        f"<noscript>You need to enable JavaScript to run this app.</noscript><div id=root></div>{APP}",
        FRAME.format(f"<app-root></app-root>{APP}"),
        FRAME.format(f"<h1>The ferry returns</h1><div class=article-body></div>{APP}"),
        FRAME.format(f"<h1>通知公告</h1><div><p>加载中…</p></div>{APP}"),
        FRAME.format(f"<ul><li v-for='row in rows'>{{{{ row.title }}}}</li></ul>{APP}"),
        FRAME.format("<ul id=x></ul><script>$.get('/rows', (rows) => $('#x').html(rows))</script>"),
    ],
)
def test_a_shell_or_a_frame_is_hollow(html):
    assert is_hollow(html)


@pytest.mark.parametrize(
    "html",
    [
        article(1, extra=f"<div id=app></div>{APP}"),
        FRAME.format("<main></main>"),
        FRAME.format('<main></main><script src="https://www.googletagmanager.com/gtag/js"></script>'),
        FRAME.format(f"<main><iframe src=map.html></iframe></main>{APP}"),
        FRAME.format(f"<h1>Search</h1><div id=search-results></div><div class=comment-list></div>{APP}"),
        f"<main><img src=photo.jpg></main>{APP}",
    ],
)
def test_an_ordinary_page_is_not(html):
    assert not is_hollow(html)
