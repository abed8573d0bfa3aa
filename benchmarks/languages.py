"""A model that learnt from English alone, asked in seven languages, and how well their language is told.

python -m benchmarks.languages FOLDER, where FOLDER has the public datasets.
"""

import argparse
from pathlib import Path

import polars as pl

from classifier import bayes
from classifier.bayes.meaning import languages
from classifier.columns import Column

COLUMNS = [Column("text", "text")]


def main(folder: Path) -> None:
    train = pl.read_csv(folder / "languages" / "xsid" / "train.csv")
    test = pl.read_csv(folder / "languages" / "xsid" / "test.csv")
    detected = pl.Series(map(languages.detect, test["text"]))
    is_right = {
        "English encoder": predicted(train, test, "english") == test["label"],
        "Multilingual encoder": predicted(train, test, "multilingual") == test["label"],
        "Language told": detected == test["language"],
        "Language told wrongly": (detected != test["language"]) & (detected != languages.UNKNOWN),
    }
    outcomes = pl.DataFrame({"language": test["language"], **is_right})
    percentages = outcomes.group_by("language", maintain_order=True).agg(pl.all().mean() * 100)
    others = percentages.filter(pl.col("language") != languages.ENGLISH).mean()
    with pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=1):
        print(pl.concat([percentages, others.with_columns(language=pl.lit("all but en"))]))


def predicted(train: pl.DataFrame, test: pl.DataFrame, encoder: str) -> pl.Series:
    """Train with the default settings and this encoder, and label the test texts."""
    table = bayes.Table.from_rows(COLUMNS, train.select("text").rows(), train["label"].to_list())
    trained = bayes.train(table, bayes.Settings(encoder=encoder))
    if trained.model.meaning is None:
        raise SystemExit(" ".join(trained.model.notes))
    asked = bayes.Table.from_rows(COLUMNS, test.select("text").rows())
    return bayes.predict(trained.model, asked, trained.words)["label"].fill_null("")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
