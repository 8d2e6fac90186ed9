"""Pages whose content only their scripts can show."""

import shutil

from tests.support.servers import require
from tests.support.sites import Reply, anchors, article, listing, prose, story

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")


def require_browser():
    require(any(map(shutil.which, PROGRAMS)), "Chromium: apt-get install chromium")


def content(seed):
    return f"<h1>Report {seed}</h1>" + "".join(f"<p>{paragraph}</p>" for paragraph in prose(seed))


def shell(script, around=""):
    """`show(html)` fills it in."""
    show = "const show = (html) => { document.getElementById('app').innerHTML = html };"
    return f'<!doctype html><title>Town</title>{around}<div id="app"></div><script>{show}\n{script}</script>'


def fetching(path, around=""):
    return shell(f"fetch('{path}').then((answer) => answer.text()).then(show)", around)


def mixed_site(count, every=10):
    """A list of articles, of which one in `every` is a frame whose body a script fetches."""
    pages = {"/": listing(map(story, range(count)))}
    for number in range(count):
        if number % every:
            pages[story(number)] = article(number, ["/"])
        else:
            pages[story(number)] = fetching(f"/data/{number}", f"<nav><ul>{anchors(['/'])}</ul></nav>")
            pages[f"/data/{number}"] = Reply(content(number), content_type="text/plain")
    return pages
