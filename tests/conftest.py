import pytest
from hypothesis import settings

from rig import Api, Home

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def api():
    with Api() as server:
        yield server
        server.shutdown()
    assert not server.errors, server.errors


@pytest.fixture
def home(api):
    home = Home(api)
    yield home
    home.close()
