import numpy as np
import pytest


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(params=[False, True], ids=["one label", "several"])
def several(request):
    return request.param
