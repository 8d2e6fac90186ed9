"""What happens to a page once it is fetched: analysis, rendering, storage and export."""
