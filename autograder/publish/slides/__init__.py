"""A reveal.js deck for each lesson, made from the same source as its notebook."""
