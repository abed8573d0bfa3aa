"""Accuracy, calibration and tuning time on public data, beside scikit-learn.

    python -m benchmarks.accuracy DATA_FOLDER [--only PART ...]

The folder has a subfolder for each dataset, with train.csv, test.csv and the label in the column `label`.
"""

import argparse
from pathlib import Path

from benchmarks.accuracy import checks, data, meaning, tables

PARTS = ("checks", "few", "texts", "tables", "columns", "templates", *meaning.PARTS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    parser.add_argument("--draws", type=int, default=3, help="random draws of each small training set")
    parser.add_argument("--generated", type=int, default=200_000, help="texts for timing leave-one-out")
    parser.add_argument("--vectors", type=Path, help="a folder that keeps the encoder's vectors between runs")
    arguments = parser.parse_args()
    datasets = data.read_all(arguments.folder)
    if not datasets:
        parser.error(f"{arguments.folder} has no subfolder with a train.csv")
    texts = [each for each in datasets.values() if each.columns == data.TEXT]
    others = [each for each in datasets.values() if each.columns != data.TEXT]
    grouping = arguments.folder / "banking77" / "queues.json"
    if grouping.exists():
        datasets[data.SIX_QUEUES] = data.six_queues(datasets["banking77"], grouping)

    if "checks" in arguments.only:
        checks.run_all(datasets, arguments.generated)
    if "few" in arguments.only:
        small = [datasets[name] for name in tables.FEW_SETS if name in datasets]
        tables.few_examples(small, tables.FOR_FEW, arguments.draws)
    if "texts" in arguments.only:
        tables.whole_sets("Texts", texts, tables.FOR_TEXTS)
    if "tables" in arguments.only:
        tables.whole_sets("Tables", others, tables.FOR_TABLES)
    if "columns" in arguments.only and "adult" in datasets:
        checks.columns(datasets["adult"])
    if "templates" in arguments.only and data.SIX_QUEUES in datasets:
        checks.templates(datasets[data.SIX_QUEUES])
    if set(meaning.PARTS) & set(arguments.only):
        meaning.run(arguments.only, datasets, grouping, arguments.draws, arguments.vectors)


if __name__ == "__main__":
    main()
