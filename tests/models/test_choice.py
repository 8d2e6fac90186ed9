"""The rules after the block model, on given chances, so that they are tested whatever the shipped weights say."""

import numpy as np

from mainblock.models.content.choice import find_holes
from mainblock.models.content.threads import find_thread
from mainblock.models.features.blocks import gather_evidence
from mainblock.models.metadata import read_declared
from tests.support.pages import ENGLISH, paragraphs, walked


def test_doubted_code_stays_amid_and_right_after_the_text_but_not_beyond():
    first, last = (paragraphs([text]) for text in ENGLISH.body[:2])
    page = walked(f"<pre>logo</pre>{first}<pre>amid</pre>{last}<pre>after</pre><pre>beyond</pre>")
    holes = find_holes(page, np.where(page.preformatted, 0.1, 0.95))
    assert [page.texts[block] for block in np.flatnonzero(holes)] == ["amid", "after"]


def test_doubted_code_at_the_start_of_a_post_stays():
    bodies = [paragraphs([text] * 2) for text in ENGLISH.body]
    bodies[1] = f"<pre>x = 1</pre>{bodies[1]}"
    page = walked("".join(f'<p class="by">user{n}</p><div class="said">{body}</div>' for n, body in enumerate(bodies)))
    chance = np.where(page.preformatted, 0.1, 0.95 * (page.length > 40))
    posts, kept = find_thread(page, gather_evidence(page, read_declared(page.document)), chance, chance, chance > 0.5)
    assert page.texts[posts[1].body.start] == "x = 1" and kept[page.preformatted].all()
