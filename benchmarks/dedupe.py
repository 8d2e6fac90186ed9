"""How well `export --dedupe` tells reprints from distinct articles: `python -m benchmarks.dedupe FOLDER...`.

Each reference text in the folders' labels.jsonl files is reprinted once, with the edits that reprints get. A copy is
found when only one of the pair is left. Originals that are merged with each other are listed, to be read: a corpus
may well hold one story twice.
"""

import argparse
import json
import random
import re
import time
from collections import Counter
from pathlib import Path
from typing import cast

from mainblock.models.content.fingerprint import fingerprint
from mainblock.pipelines.export.dedupe import drop_duplicates
from mainblock.pipelines.record import FIELDS, Record

MIN_WORDS = 100
_WORD = re.compile(r"[\u3040-\u9fff]|\s*[^\s\u3040-\u9fff]+")


def make_record(url: str, title: str | None, text: str) -> Record:
    return cast(
        Record, dict.fromkeys(FIELDS) | {"url": url, "title": title, "text": text, "fingerprint": fingerprint(text)}
    )


def read_articles(folders: list[Path]) -> list[Record]:
    """Labels with the very same text count once."""
    files = sorted(path for folder in folders for path in folder.rglob("labels.jsonl"))
    labels = [json.loads(line) for path in files for line in path.read_bytes().splitlines() if line.strip()]
    by_text = {label["text"]: label for label in labels if len(_WORD.findall(label.get("text") or "")) >= MIN_WORDS}
    return [make_record(label["url"], label.get("title"), text) for text, label in by_text.items()]


def is_chinese(record: Record) -> bool:
    return len(re.findall(r"[\u4e00-\u9fff]", text := record["text"] or "")) > len(text) / 4


def reprint(article: Record, rate: float, chance: random.Random) -> Record:
    """Change words, cut up to a twentieth from the end, add a source line and an editor's line, and alter the title."""
    words = _WORD.findall(article["text"] or "")
    for at in chance.sample(range(len(words)), round(rate * len(words))):
        words[at] = chance.choice(["", chance.choice(words), words[at] + chance.choice(words)])
    body = "".join(words[: len(words) - chance.randrange(len(words) // 20)])
    day = chance.randint(1, 28)
    if is_chinese(article):
        text = f"本文转载自晚报，3月{day}日。\n{body}\n（责任编辑：值班编辑）"
    else:
        text = f"Reprinted from the wire, {day} March.\n{body}\nEdited by the night desk."
    title = chance.choice([article["title"], f"Reprint: {article['title'] or ''}", "A headline of the reprinter's own"])
    return make_record(f"{article['url']}#reprint", title, text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not (articles := read_articles(options.folders)):
        parser.error("no labels.jsonl with reference texts in these folders")

    distinct = list(drop_duplicates(articles, Counter()))
    print(f"{len(articles):,} texts of {MIN_WORDS} words or more; merged with another: {len(articles) - len(distinct)}")
    for url in sorted({str(record["url"]) for record in articles} - {record["url"] for record in distinct}):
        print(f"  {url}")
    print("words changed  copies found  in Chinese  both lost  ms a record")
    for rate in (0.01, 0.02, 0.05):
        chance = random.Random(options.seed)
        copies = [reprint(article, rate, chance) for article in distinct]
        started = time.process_time()
        left = Counter(
            str(kept["url"]).removesuffix("#reprint") for kept in drop_duplicates(distinct + copies, Counter())
        )
        cost = (time.process_time() - started) / len(distinct) / 2 * 1000
        found = [left[str(article["url"])] == 1 for article in distinct]
        chinese = [is_found for is_found, article in zip(found, distinct, strict=True) if is_chinese(article)]
        shares = f"{sum(found) / len(found):12.1%}  {f'{sum(chinese)}/{len(chinese)}':>10}"
        print(f"{rate:13.0%}  {shares}  {len(distinct) - len(left):9}  {cost:11.2f}")


if __name__ == "__main__":
    main()
