"""The rows on whole sites, where templates are learned and used."""

import shutil
from io import BytesIO
from pathlib import Path
from random import Random
from tempfile import mkdtemp

from warcio import StatusAndHeaders, WARCWriter

from benchmarks import inputs
from benchmarks.measure import BenchmarkError, measure
from benchmarks.rows import Bench, Run, crawl_command, finding

_BASE_URL = "https://large.example/"


def sites(bench: Bench) -> None:
    """Replay whole sites, learning included"""
    if not bench.sites:
        raise BenchmarkError("give --sites a folder of sites")
    (folder := bench.work / "sites").mkdir()
    for path in bench.sites.rglob("*.warc.gz"):
        shutil.copy(path, folder / f"{path.parent.name}-{path.name}")
    pages = len(inputs.find_pages(folder))
    _compare(bench, folder, [bench.replay("mainblock", folder, pages)])


def one_site(bench: Bench) -> None:
    """Replay one large site, from archives and from its folder"""
    files = sorted(bench.large_site.rglob("*.html"))
    if not files:
        raise BenchmarkError(
            f"{bench.large_site}: no HTML files; give --large-site a folder, or install openjdk-17-doc"
        )
    files = Random(0).sample(files, min(bench.site_pages, len(files)))
    archives, mirror = bench.work / "large-archives", bench.work / "large-mirror"
    _write_site(bench.large_site, files, archives, mirror)
    ours = [
        bench.replay("mainblock, crawl warc", archives, len(files)),
        bench.replay("mainblock, crawl files", mirror, len(files), "files", "-a", f"base_url={_BASE_URL}"),
    ]
    _compare(bench, archives, ours)


def second_pass(bench: Bench) -> None:
    """Crawl the site again, with nothing changed"""
    for has_validators in (True, False):
        folder = Path(mkdtemp(dir=bench.work))
        with inputs.serve_site(bench.site) as site:
            site.has_validators = has_validators
            first, second = (measure(crawl_command(site.url), folder).cpu_seconds for _ in range(2))
        finding(f"the first pass's CPU time, {'with' if has_validators else 'without'} validators", second / first)


WHOLE_SITES = {row.__name__.replace("_", "-"): row for row in (sites, one_site, second_pass)}


def _compare(bench: Bench, archives: Path, ours: list[Run]) -> None:
    for peer in ("trafilatura", "resiliparse"):
        theirs = bench.replay_peer(peer, ours[0].pages, archives)
        for run in ours:
            finding(f"rate against {peer}", run.rate / theirs.rate)


def _write_site(root: Path, files: list[Path], archives: Path, mirror: Path) -> None:
    archives.mkdir()
    headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], protocol="HTTP/1.1")
    for number, path in enumerate(files):
        name, body = path.relative_to(root), path.read_bytes()
        (mirror / name).parent.mkdir(parents=True, exist_ok=True)
        (mirror / name).write_bytes(body)
        with (archives / f"{number // inputs.PAGES_IN_FILE:05}.warc.gz").open("ab") as out:
            writer, url = WARCWriter(out), _BASE_URL + name.as_posix()
            writer.write_record(
                writer.create_warc_record(url, "response", BytesIO(body), len(body), http_headers=headers)
            )
