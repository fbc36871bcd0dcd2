import pytest


@pytest.fixture(scope="session")
def tf():
    return pytest.importorskip("tensorflow")
