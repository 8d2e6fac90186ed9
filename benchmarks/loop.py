"""Extract the pages of a folder of archives one by one, as a user's script would: loop mainblock|trafilatura FOLDER"""

import sys
from pathlib import Path

from warcio import ArchiveIterator

from benchmarks import peers


def main(name: str, folder: str) -> None:
    if name == "mainblock":
        from mainblock import extract
    else:
        extract = peers.trafilatura
    for path in sorted(Path(folder).iterdir()):
        with path.open("rb") as stream:
            for record in ArchiveIterator(stream):
                extract(record.content_stream().read(), record.rec_headers["WARC-Target-URI"])


if __name__ == "__main__":
    main(*sys.argv[1:])
