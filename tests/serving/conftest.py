import pytest
from servers import serving


@pytest.fixture(scope="session")
def server():
    """The demo model, with no flags."""
    with serving() as running:
        yield running
