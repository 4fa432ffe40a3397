"""The book: a static site made from the executed solutions and a few pages of the docs."""
