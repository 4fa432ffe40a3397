from tests.course.conftest import place, pristine, term  # noqa: F401
