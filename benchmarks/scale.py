"""How time and memory grow with the data, on a real site: python -m benchmarks.scale"""

import argparse
import itertools
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import browsing, corpus, renaming
from benchmarks.installation import CLIENTS, Cost, Installation, peak_megabytes
from tests.support.servers import Postgres, Redis
from tests.support.sites import Site, web_processes

DATABASES = {"sqlite": "SQLite", "postgresql": "PostgreSQL + Redis"}
PARTS = ("jobs", "pages", "workers", "load", "rename")
NEEDED = ("Import", "Train, Textbook")
SHARDED = ("Train, Textbook", "Train, Tuned", "Classify a file")
LOAD_SIZE = 100_000


@dataclass
class Figures:
    """`jobs` has each round's cost, by name and size. `pages` has an entry for each size."""

    jobs: defaultdict[str, dict[int, list[Cost]]] = field(default_factory=lambda: defaultdict(dict))
    pages: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    web: dict[int, float] = field(default_factory=dict)
    two_workers: dict[str, Cost] = field(default_factory=dict)
    load: list[list[str]] = field(default_factory=list)
    load_size: int = 0
    rename: tuple[str, list[list[str]]] | None = None


def measure(
    site: Site, file: Path, size: int, parts: set[str], options: argparse.Namespace, figures: Figures
) -> None:
    installation = Installation(site)
    needed = NEEDED if parts == {"rename"} else (*NEEDED, "Train, Tuned")
    for name, start in installation.jobs(file).items():
        if "jobs" in parts or name in needed or ("workers" in parts and name in SHARDED):
            figures.jobs[name].setdefault(size, []).append(cost := installation.cost(start))
            print(f"{size:,}: {name}: {cost.seconds:.1f} s, {cost.megabytes:,.0f} MB", file=sys.stderr)
    if "workers" in parts:
        figures.two_workers = {name: installation.cost(installation.jobs(file)[name], 2) for name in SHARDED}
    if parts & {"pages", "load", "rename"}:
        installation.start_worker()
        installation.add_unlabelled(size // 10)
        installation.rank_queue()
    if "pages" in parts:
        for name, milliseconds in browsing.page_times(installation, size).items():
            figures.pages[name].append(milliseconds)
    if "load" in parts:
        figures.load, figures.load_size = browsing.load(installation, size, options.seconds), size
    if "rename" in parts:
        figures.rename = renaming.measure(installation, options.seconds, options.merge)
    figures.web[size] = max(figures.web.get(size, 0), *map(peak_megabytes, web_processes(site.server.pid)))


def typical(costs: Sequence[Cost]) -> Cost:
    """The median time, and the highest peak."""
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def table(title: str, rows: Iterable[Sequence[str]]) -> None:
    header, *body = rows
    if body:
        lines = [header, ["---"] * len(header), *body]
        print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def report(database: str, sizes: Sequence[int], seconds: float, figures: Figures) -> None:
    heads, before = [f"{size:,}" for size in sizes], max(len(sizes) - 2, 0)
    usual = {
        name: [typical(rounds[size]) for size in sizes]
        for name, rounds in figures.jobs.items()
        if len(rounds) == len(sizes)
    }
    jobs = [
        [
            name,
            *(f"{cost.seconds:.1f} s, {cost.megabytes:,.0f} MB" for cost in costs),
            f"{costs[-1].seconds / costs[before].seconds:.1f}",
        ]
        for name, costs in usual.items()
    ]
    web = ["The largest web process", *(f"{megabytes:,.0f} MB" for megabytes in figures.web.values()), ""]
    table(
        f"{database}: a job's time and its worker's peak memory",
        [["", *heads, f"Time ÷ at {heads[before]}"], *jobs, web],
    )
    pages = [
        [name, *(f"{each:,.0f}" for each in times), f"{times[-1] / times[0]:.1f}"]
        for name, times in figures.pages.items()
    ]
    table(
        f"{database}: milliseconds for a page, median of {browsing.ROUNDS}",
        [["", *heads, f"÷ at {heads[0]}"], *pages],
    )
    pairs = (
        (name, typical(figures.jobs[name][sizes[-1]]).seconds, cost.seconds)
        for name, cost in figures.two_workers.items()
    )
    gains = [[name, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}"] for name, one, two in pairs]
    table(f"{database}: a second worker, at {heads[-1]}", [["", "One", "Two", "Times as fast"], *gains])
    if figures.load:
        table(f"{database}: {CLIENTS} clients for {seconds:.0f} s, at {figures.load_size:,}", figures.load)
    if figures.rename:
        summary, rows = figures.rename
        table(f"{database}, {CLIENTS} clients: {summary}", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--databases", choices=DATABASES, nargs="+", default=list(DATABASES))
    parser.add_argument("--parts", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument(
        "--seconds", type=float, default=60, help="of mixed load, and of the quiet before a rename"
    )
    parser.add_argument("--merge", type=int, default=1, help="how many labels the rename moves")
    parser.add_argument("--rounds", type=int, default=3, help="of the jobs, each on a new installation")
    options = parser.parse_args()
    sizes = sorted(set(options.sizes))
    load_size = min(sizes, key=lambda size: abs(size - LOAD_SIZE))
    print(f"Texts of {corpus.WORDS} words, {corpus.LABELS} labels; medians of {options.rounds} rounds")
    with tempfile.TemporaryDirectory(prefix="clearbayes-scale-") as scratch:
        files = {size: corpus.write_csv(Path(scratch, f"{size}.csv"), size) for size in sizes}
        for database in options.databases:
            figures, on_servers = Figures(), database == "postgresql"
            for turn, size in itertools.product(range(options.rounds), sizes):
                applies = {
                    "workers": on_servers and size == sizes[-1],
                    "load": size == load_size,
                    "rename": size == sizes[-1],
                }
                parts = {
                    part for part in options.parts if applies.get(part, True) and (part == "jobs" or not turn)
                }
                if turn and not parts:
                    continue
                with tempfile.TemporaryDirectory(dir=scratch) as folder, site_in(folder, on_servers) as site:
                    measure(site, files[size], size, parts, options, figures)
            report(DATABASES[database], sizes, options.seconds, figures)


@contextmanager
def site_in(folder: str, on_servers: bool) -> Iterator[Site]:
    """Unlike the tests' PostgreSQL, this one waits for the disk."""
    with ExitStack() as stack:
        urls = {}
        if on_servers:
            postgres, redis = stack.enter_context(closing(Postgres())), stack.enter_context(closing(Redis()))
            urls = {
                "DATABASE_URL": postgres.start(durable=True).new_database(),
                "REDIS_URL": redis.start().new_database(),
            }
        # Blank gives the usual number of web processes. Every client posts from one address.
        settings = {"CLEARBAYES_WEB_PROCESSES": "", "CLEARBAYES_FORM_RATE": "1000000"}
        yield stack.enter_context(Site(folder, on_servers=False, **urls, **settings))


if __name__ == "__main__":
    main()
