import pytest

from classifier.errors import Refusal
from classifier.services.classifiers import evaluations
from tests.support import build, projects
from tests.support.commands import command, command_json

TEXTS = [
    "awful the price and the bill the staff and nurse no hurry",
    "lovely reply immediately",
    "the wait and queue no hurry",
]


def evaluated(model, tmp_path, headings, *answers, flags=()):
    file = tmp_path / "test.csv"
    rows = [(text, *each) for text, each in zip(TEXTS, answers, strict=True)]
    file.write_bytes(build.as_csv([("text", *headings), *rows]))
    return command_json("evaluate", model.name, "--file", file, *flags)


def test_a_later_question_is_tested_on_its_own_column(team, tmp_path):
    model = projects.trained(projects.survey(team), "Urgency")
    answers = [("Bad", "Normal"), ("Good", "Urgent"), ("Good", "")]
    result = evaluated(model, tmp_path, ["Sentiment", "urgency"], *answers)
    assert (result["examples"], result["accuracy"]) == (2, 1)
    assert evaluated(model, tmp_path, ["Sentiment", "Urgency (one label)"], *answers)["accuracy"] == 1
    with pytest.raises(Refusal, match="Add one, headed “Urgency”"):
        evaluated(model, tmp_path, ["Sentiment"], ["Bad"], ["Good"], ["Good"])


def test_several_labels_are_tested_on_lists_or_on_a_column_each(team, tmp_path):
    model = projects.trained(projects.survey(team), "Themes")
    lists = [["Price; Staff"], ["(none)"], ["Waiting; Parking"]]
    ticks = [(1, 1, 0, 0), (0, 0, 0, 0), (0, 0, 1, 1)]
    results = [
        evaluated(model, tmp_path, ["Themes (several labels)"], *lists),
        evaluated(model, tmp_path, ["codes"], *lists, flags=["--label", "codes"]),
        evaluated(model, tmp_path, ["Price", "Staff", "Waiting", "Parking"], *ticks),
    ]
    for result in results:
        assert (result["examples"], result["micro_precision"], result["micro_recall"]) == (3, 1, 3 / 4)
        assert result["unknown_labels"] == [{"label": "Parking", "examples": 1}]
    of_price = model.live.evaluations.latest("pk").of_label("Price")
    assert evaluations.cell(of_price, "Price", "Price")["cells"].to_list() == [f'["{TEXTS[0]}"]']
    with pytest.raises(Refusal, match="knows none of the labels"):
        evaluated(model, tmp_path, ["Themes"], ["Cats; Dogs"], ["(none)"], ["Cats"])
    assert "Micro-F1" in command("evaluate", model.name)
