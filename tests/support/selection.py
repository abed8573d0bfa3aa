"""A pytest plugin that chooses which tests run, and says what it left out."""

import os

import pytest

from tests.support import servers

LEFT_OUT = (
    "Left out: the slow tests, which need a browser, real servers, the real encoder or public data, or try "
    "faults and packaging. `scripts/test --all` runs them too."
)
DATABASE_FIXTURES = {"django_db_setup", "site"}


def seeds(count):
    """Seeds for a costly property test. The quick tests take the first."""
    return [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, count))]


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the slow tests too")
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


@pytest.hookimpl(tryfirst=True)  # so that `-m slow` sees the browser's tests
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("slow")
    if not _is_whole_suite(config):
        return
    left_out = [item for item in items if not _is_wanted(item, config)]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if _is_wanted(item, config)]


def pytest_terminal_summary(terminalreporter, config):
    if _is_whole_suite(config) and not config.getoption("--all"):
        terminalreporter.write_line(LEFT_OUT)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    # The public datasets cannot be installed, so they are required only where a folder is named.
    excused = "public data" in str(report.longrepr) and "CLEARBAYES_PUBLIC_DATA" not in os.environ
    if report.skipped and item.config.getoption("--no-skips") and not excused:
        report.outcome, report.longrepr = "failed", f"Skipped, which --no-skips forbids: {report.longrepr}"
    return report


def _is_whole_suite(config):
    """Someone who names files or tests gets just those, slow or not."""
    return not config.getoption("file_or_dir")


def _is_wanted(item, config):
    if servers.WANTED and not _depends_on_the_database(item):
        return False
    return config.getoption("--all") or not item.get_closest_marker("slow")


def _depends_on_the_database(item):
    if item.get_closest_marker("own_servers") or "browser" in item.fixturenames:
        return False
    return bool(item.get_closest_marker("django_db") or DATABASE_FIXTURES & set(item.fixturenames))
