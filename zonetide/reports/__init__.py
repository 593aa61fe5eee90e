"""Results as self-contained HTML pages, with no script and no outside request, and as text."""
