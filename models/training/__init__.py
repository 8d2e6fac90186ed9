"""Training. Only this package imports scikit-learn, so a crawl never loads it."""
