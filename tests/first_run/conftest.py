from tests.expectations.conftest import night  # noqa: F401
