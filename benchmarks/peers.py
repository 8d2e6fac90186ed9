"""Replay archives with warcio and another extractor, on every core, and write its records as JSON Lines.

This is the baseline of the replay benchmarks. The records have our field names, so their quality can be scored too.
A peer gives no verdict, so every page counts as a topic page.

    python -m benchmarks.peers trafilatura LABELLED_FOLDER -o trafilatura.jsonl
"""

import argparse
import json
import shutil
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from warcio import ArchiveIterator

from benchmarks.inputs import is_page
from benchmarks.measure import usable_cores

Fields = dict[str, str | None]


# Each peer is imported where it is used, so that neither pays for the other's start-up.
def trafilatura(body: bytes, url: str) -> Fields:
    from trafilatura import bare_extraction

    found = bare_extraction(body, url=url, with_metadata=True)
    names = {"text": "text", "comments": "comments", "title": "title", "author": "author", "published": "date"}
    return {ours: getattr(found, theirs, None) for ours, theirs in names.items()}


def resiliparse(body: bytes, url: str) -> Fields:
    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.encoding import detect_encoding
    from resiliparse.parse.html import HTMLTree

    tree = HTMLTree.parse_from_bytes(body, detect_encoding(body) or "utf-8")
    return {"text": extract_plain_text(tree, main_content=True, alt_texts=False), "title": tree.title}


PEERS: dict[str, Callable[[bytes, str], Fields]] = {"trafilatura": trafilatura, "resiliparse": resiliparse}


def replay(peer: str, archive: Path, output: Path) -> Path:
    with archive.open("rb") as stream, output.open("w", encoding="utf-8") as out:
        for record in filter(is_page, ArchiveIterator(stream)):
            url = record.rec_headers["WARC-Target-URI"]
            fields = PEERS[peer](record.content_stream().read(), url)
            print(json.dumps({"url": url, "is_topic": True, **fields}, ensure_ascii=False), file=out)
    return output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("folder", type=Path, help="a folder with .warc.gz files in or under it")
    parser.add_argument("-o", "--output", type=Path, required=True)
    args = parser.parse_args()
    if not (archives := sorted(args.folder.rglob("*.warc.gz"))):
        parser.error(f"{args.folder}: no .warc.gz files")
    with TemporaryDirectory() as folder, ProcessPoolExecutor(usable_cores()) as pool, args.output.open("wb") as out:
        parts = [Path(folder, str(number)) for number in range(len(archives))]
        for part in pool.map(partial(replay, args.peer), archives, parts):
            with part.open("rb") as records:
                shutil.copyfileobj(records, out)


if __name__ == "__main__":
    main()
