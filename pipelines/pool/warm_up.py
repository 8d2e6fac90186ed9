"""What an analysis process does ahead of its first task, and so outside that task's limits."""

import numpy as np

import mainblock.pipelines.analysis
import mainblock.pipelines.results
import mainblock.pipelines.store.content  # noqa: F401

# OpenBLAS takes its buffer at the first large product, and ends the process if a page has used up the memory by then.
_SQUARE = np.ones((256, 256), np.float32)
_SQUARE.dot(_SQUARE)
