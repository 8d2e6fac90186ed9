"""Seeded crawls with SIGKILL at random moments: `python -m benchmarks.kills`. Needs the dev extra."""

import argparse
import sys
import tempfile
from contextlib import ExitStack, closing

from tests.support.kills import SCENES, crawl_with_kills
from tests.support.runs import User
from tests.support.servers import PostgresServer, RedisServer


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20, help="the scenes take turns (default: 20)")
    parser.add_argument("--pages", type=int, default=5000, help="pages of the site (default: 5000)")
    parser.add_argument("--kills", type=int, default=4, help="kills in each run (default: 4)")
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=SCENES, help="what is killed (default: all)")
    parser.add_argument("--seed", type=int, default=0, help="of the first run (default: 0)")
    options = parser.parse_args()
    unsound = 0
    for run in range(options.runs):
        scene, seed = options.scenes[run % len(options.scenes)], options.seed + run
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            redis = stack.enter_context(closing(RedisServer())) if scene != "embedded" else None
            postgres = stack.enter_context(closing(PostgresServer())) if scene == "store" else None
            user = stack.enter_context(closing(User(folder)))
            result = crawl_with_kills(user, scene, seed, options.pages, options.kills, redis, postgres)
        unsound += not result.is_sound
        figures = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in vars(result).items())
        print(f"seed {seed:2} {scene:8} {'sound' if result.is_sound else 'FAULT'}: {figures}", flush=True)
    print(f"{options.runs - unsound} of {options.runs} runs are sound")
    return int(unsound > 0)


if __name__ == "__main__":
    sys.exit(main())
