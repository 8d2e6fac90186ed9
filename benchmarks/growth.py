"""Check that ten times the paragraphs, table rows, posts or links in one page costs about ten times the CPU time."""

import argparse
import sys
import time
from collections.abc import Callable

from mainblock import extract

MAX_RATIO = 12.0
URL = "https://www.example.com/notes/2025/harbour-survey.html"
THREAD_URL = "https://www.example.com/forum/viewtopic.php?t=4821"
_SENTENCE = "The survey boat crossed the harbour again, and the crew noted depth, drift and wind at buoy {}."

# Under limits, a large page would go to another process, whose time this one does not count.
_IN_THIS_PROCESS = {"PAGE_SECONDS": 0, "PAGE_MEGABYTES": 0}


def _page(body: str) -> str:
    lead = "".join(f"<p>{_SENTENCE.format(name)}</p>" for name in "ABCDEFGH")
    return f"<html><head><title>Harbour survey</title></head><body><h1>Harbour survey</h1><div>{lead}{body}</div>"


def _thread(numbers: range) -> str:
    posts = "".join(
        f'<div class="post"><div class="postprofile"><a class="username" href="/u/{n}">sailor{n}</a><p>Posts: {n}</p>'
        f'</div><div class="postbody"><p class="date">2025-03-18</p><div class="message">{_SENTENCE.format(n)}</div>'
        f'<a href="/reply/{n}">Reply</a> <a href="/quote/{n}">Quote</a></div></div>'
        for n in numbers
    )
    return f'<title>Harbour survey - Forum</title><h1>Harbour survey</h1><div class="forum thread">{posts}</div>'


def _row(number: int) -> str:
    return f"<tr><td>Buoy {number}</td><td>{number % 17}.5</td><td>{number % 360}</td><td>calm</td></tr>"


PAGES: dict[str, Callable[[range], str]] = {
    "paragraphs": lambda numbers: _page("".join(f"<p>{_SENTENCE.format(n)}</p>" for n in numbers)),
    "table rows": lambda numbers: _page(f"<table>{''.join(map(_row, numbers))}</table>"),
    "posts": _thread,
    "links": lambda numbers: _page("".join(f'<li><a href="/buoys/{n}.html">Log of buoy {n}</a></li>' for n in numbers)),
}


def cpu_seconds(name: str, size: int, repeat: int) -> float:
    """The least of several runs, since noise only ever adds."""
    html, url = PAGES[name](range(size)), THREAD_URL if name == "posts" else URL
    times = []
    for _ in range(repeat):
        start = time.process_time()
        record = extract(html, url, settings=_IN_THIS_PROCESS)
        times.append(time.process_time() - start)
    if not {"posts": record["posts"], "table rows": record["tables"]}.get(name, record["text"]):
        sys.exit(f"{name}: they were not extracted, so the time would say nothing")
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=2000, help="items in the smaller page (default: %(default)s)")
    parser.add_argument("--repeat", type=int, default=5, help="runs of each page (default: %(default)s)")
    args = parser.parse_args()
    extract(_page(""), URL)  # Loads the models.
    print(f"{'CPU ms':12}{args.size:>10,}{args.size * 10:>10,}{'ratio':>8}")
    too_steep = []
    for name in PAGES:
        small, large = (cpu_seconds(name, size, args.repeat) for size in (args.size, args.size * 10))
        print(f"{name:12}{small * 1000:10.1f}{large * 1000:10.1f}{large / small:8.1f}", flush=True)
        if large / small > MAX_RATIO:
            too_steep.append(name)
    if too_steep:
        sys.exit(f"more than {MAX_RATIO:g} times the time: {', '.join(too_steep)}")


if __name__ == "__main__":
    main()
