"""Whole sites made up for training, from the text of labelled pages in layouts drawn at random.

The labelled sites are few, so a model would learn their quirks. These have what real blogs, manuals, notice boards and
forums put around and inside their text, in many combinations, with labels that are exactly right.
"""

# A line's label travels in its text, and is taken out before the page is measured.
OWN, EITHER = "\ue000", "\ue001"
