import json
import math
from pathlib import Path

import pytest

from tests.support.commands import command, command_json

FOLDER = Path(__file__).parent.parent / "fixtures" / "worked-examples"
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))


def flags(flag, pairs):
    return [f"{flag}={name}={value}" for name, value in pairs.items()]


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_worked_example_comes_out_right_through_the_commands(db, case):
    command("import_dataset", FOLDER / case["file"], "--name", "case", *flags("--kind", case["kinds"]))
    options = [f"--{name.replace('_', '-')}={value}" for name, value in case["train"].items()]
    command("train", "case", "--preset", "textbook", *options)
    answer = command_json("classify", "case", *flags("--field", case["fields"]))

    expected = case["expect"]
    assert answer["status"] == expected["status"]
    assert answer["label"] == expected.get("label", answer["label"])
    if "probabilities" in expected:
        assert answer["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-9)
    if "exact_scores" in expected:
        assert {each["label"]: each["exact_score"] for each in answer["calculation"]} == expected[
            "exact_scores"
        ]
    for each in answer["calculation"]:
        if each["log_score"] is not None:
            total = math.fsum([each["log_prior"], *(term["log"] for term in each["terms"])])
            assert total == pytest.approx(each["log_score"])
