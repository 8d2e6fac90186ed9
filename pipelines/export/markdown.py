"""A record's Markdown, whichever formats its crawl asked for."""

from mainblock.pipelines.record import Record
from mainblock.pipelines.render.markdown import escape, guard_start


def markdown_of(record: Record) -> str:
    if record["markdown"]:
        return record["markdown"]
    lines = filter(None, map(str.strip, (record["text"] or "").splitlines()))
    return "\n\n".join(guard_start(escape(line)) for line in lines)
