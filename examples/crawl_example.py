"""Serve the bundled site on loopback, and crawl it. Any arguments go to `mainblock crawl site`."""

import os
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

# The same address each time makes the next run a new pass of the same crawl.
PORT = 8642


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """Leave the terminal to the crawl."""


def open_server() -> ThreadingHTTPServer:
    handler = partial(QuietHandler, directory=str(Path(__file__).with_name("site")))
    try:
        return ThreadingHTTPServer(("127.0.0.1", PORT), handler)
    except OSError:
        return ThreadingHTTPServer(("127.0.0.1", 0), handler)


def main() -> int:
    with open_server() as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        # The server is our own, so it needs no delay, and no proxy could reach it.
        crawl = ["crawl", "site", "-a", f"url={url}", "-s", "DOWNLOAD_DELAY=0", *sys.argv[1:]]
        mainblock = Path(sys.executable).with_name("mainblock")
        return subprocess.call([mainblock, *crawl], env={**os.environ, "no_proxy": "127.0.0.1"})


if __name__ == "__main__":
    sys.exit(main())
