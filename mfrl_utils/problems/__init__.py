"""Generators of problems for paper, one module per lesson. Their code gives exercises away."""
