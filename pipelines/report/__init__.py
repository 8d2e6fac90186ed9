"""Self-contained HTML pages that show what was decided: the report on a store, and the explanation of one page."""
