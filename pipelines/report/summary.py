"""The report on a store, as one HTML page whose size does not grow with the store's."""

from mainblock.pipelines.report.figures import Figures
from mainblock.pipelines.report.markup import render
from mainblock.pipelines.store import OUTCOMES


def render_report(figures: Figures) -> str:
    totals = ((host, counts.total()) for host, counts in figures.hosts.items())
    hosts = sorted(totals, key=lambda host: (-host[1], host[0]))
    return render("summary.html", "summary.js", figures=figures, hosts=hosts, OUTCOMES=OUTCOMES)
