"""Marking by hand in pages that need no server: writing the pages, and importing their marks."""
