import pytest

from rig.dsh import Dsh


@pytest.fixture
def dsh(home):
    return Dsh(home).install()
