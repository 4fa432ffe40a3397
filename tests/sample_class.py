"""The sample class, for tests."""

from examples.sample_class import *  # noqa: F403
