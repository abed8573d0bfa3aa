import argparse
import re
import shlex

import openpyxl
import pytest
from django.core.management import get_commands, load_command_class

from tests.support import build
from tests.support.sites import ROOT

PAGE = (ROOT / "docs" / "commands.md").read_text()
OURS = sorted(name for name, app in get_commands().items() if app == "classifier")


@pytest.mark.slow
def test_the_commands_shown_run_as_written(site):
    (site.folder / "movies.csv").write_bytes(build.as_csv(build.MOVIES))
    (site.folder / "new.csv").write_text("text\nvery good movie\n")
    printed = [
        site.run(*shlex.split(line)).stdout for line in re.findall(r"^clearbayes (.*)", PAGE, re.MULTILINE)
    ]
    assert printed[2].startswith("Positive\n")
    assert openpyxl.load_workbook(site.folder / "predictions.xlsx").active["B2"].value == "Positive"
    assert printed[-1].startswith("Restored")


@pytest.mark.parametrize("name", OURS)
def test_every_command_and_flag_is_documented(name):
    command, parser = load_command_class("classifier", name), argparse.ArgumentParser(add_help=False)
    command.add_arguments(parser)
    shared = PAGE.partition("\n## Data\n")[2].partition("\n### ")[0]
    section = PAGE.partition(f"\n### {name}\n")[2].partition("\n##")[0]
    flags = set(re.findall(r"--[a-z][a-z-]*", parser.format_usage()))
    assert section
    assert (
        set(re.findall(r"--[a-z][a-z-]*", section))
        <= flags
        <= set(re.findall(r"--[a-z][a-z-]*", shared + section))
    )
