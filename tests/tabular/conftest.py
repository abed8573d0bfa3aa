import pytest

from tests.tabular.tickets import SAVERS


@pytest.fixture(params=SAVERS)
def saved(request):
    return SAVERS[request.param]
