"""What is made from a lesson: notebooks, hand-outs and the book."""
