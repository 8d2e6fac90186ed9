"""Takes records out of the store: selecting, joining split pages, dropping near-duplicates, and writing files."""
