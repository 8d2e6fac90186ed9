"""Speed and quality beside the usual tools. Install them with the `bench` extra, then run `python -m benchmarks`."""
