"""Stage 3's view of what the extraction yielded."""

import numpy as np

from mainblock.models.features import shifted
from mainblock.models.features.pages import MOSTLY, TEASER_LETTERS
from mainblock.models.features.sketch import LINK_KINDS, Sketch
from mainblock.models.page.tree import Bools, Floats, tag_set

_NEAR_HEADLINE = 8  # blocks
_AFTER_HEADLINE = 30
_CLEAN = 0.1
_ROW_LETTERS, _ROW_LINK_SHARE = 14, 0.3
_IS_CODE, _MUCH_CODE = tag_set("pre dt"), 10


def yield_features(sketch: Sketch, chance: Floats, kept: Bools, is_thread: bool) -> dict[str, float]:
    length, headline = sketch.length * kept, sketch.headline
    total = length.sum() + 1
    blocks = np.flatnonzero(kept)
    span = slice(blocks[0], blocks[-1] + 1) if len(blocks) else slice(0, 0)
    is_file = sketch.link_kinds[LINK_KINDS.index("file")]
    linked = sketch.length * sketch.link_share * ~is_file
    is_teaser = (linked > TEASER_LETTERS) & (sketch.link_share > MOSTLY)
    is_near = len(blocks) > 0 and headline is not None and -1 <= blocks[0] - headline <= _NEAR_HEADLINE
    top = span.start if headline is None else headline + 1
    under_headline = slice(top, top + _AFTER_HEADLINE)
    # The rows of a list: links that look alike, and read like headlines.
    is_row = (linked > _ROW_LETTERS) & (sketch.link_share > _ROW_LINK_SHARE) & ~sketch.link_kinds.any(axis=0)
    rows = np.bincount(sketch.structure.alike[span], is_row[span]).max(initial=0)
    features = {
        "kept_length": np.log(total),
        "kept_prose": np.log1p(sketch.prose @ kept),
        "kept_table": np.log1p(length @ sketch.in_table),
        "kept_share": total / (sketch.length.sum() + 1),
        "kept_link_share": linked @ kept / total,
        "kept_after_links": length @ shifted(is_teaser, -1) / total,
        "kept_block_length": np.log(total / (len(blocks) + 1)),
        "kept_gaps": np.log1p((np.diff(blocks) > 1).sum()),
        "kept_files": min(is_file[span.start : span.stop + 2].sum(), 1),
        "span_link_share": linked[span].sum() / (sketch.length[span].sum() + 1),
        "span_linked_headings": np.log1p((sketch.is_heading & is_teaser)[span].sum()),
        "under_headline_link_share": linked[under_headline].sum() / (sketch.length[under_headline].sum() + 1),
        "span_rows": np.log1p(rows),
        "span_row_share": rows / (len(blocks) + rows + 1),
        "kept_code": np.log1p(min(int((_IS_CODE[sketch.tags] & kept).sum()), _MUCH_CODE)),
        "kept_digit_share": sketch.digits @ kept / total,
        "certainty": chance @ length / total,
        "highest_chance": chance.max(),
        "doubtful_length": np.log1p((chance * (1 - chance)) @ sketch.length / total),
        "starts_at_headline": is_near,
        "is_thread": is_thread,
        "is_clean_thread": is_thread and linked @ kept < _CLEAN * total and chance @ length > (1 - _CLEAN) * total,
    }
    return {name: float(value) for name, value in features.items()}
