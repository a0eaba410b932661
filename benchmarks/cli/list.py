"""List the built-in suites, tasks, models and metrics."""

from argparse import ArgumentParser
from collections.abc import Mapping

from benchmarks.cli.output import SUCCESS

NAME_COLUMN_WIDTH = 22


def add_arguments(parser: ArgumentParser) -> None:
    pass


def main() -> int:
    from benchmarks.config.suite_file import find_built_in_suites, read_suite
    from benchmarks.scoring.metrics import RANKING_METRICS
    from forecasters.registry import DEFAULT_ENSEMBLES, GROUPS, MODELS, OPTIONAL_MODELS

    for suite in map(read_suite, find_built_in_suites()):
        tasks = {
            name: f"Horizon {', '.join(map(str, task.horizon or ()))}. {task.note}"
            for name, task in suite.tasks.items()
        }
        _print_section(f"Suite {suite.name}: {suite.description}", tasks)
    for group in GROUPS:
        models = {name: model.summary for name, model in MODELS.items() if model.group == group}
        _print_section(f"Group {group}", models)
    models = {name: model.summary for name, model in OPTIONAL_MODELS.items()}
    models["statsforecast:NAME"] = "Any model of statsforecast, such as statsforecast:AutoETS."
    _print_section("Optional models, which need an extra and run only when named", models)
    _print_section("Ensembles", {name: spec.summary for name, spec in DEFAULT_ENSEMBLES.items()})
    print("Ranking metrics:", ", ".join(RANKING_METRICS))
    return SUCCESS


def _print_section(title: str, descriptions: Mapping[str, str]) -> None:
    print(title)
    for name, description in descriptions.items():
        print(f"  {name:<{NAME_COLUMN_WIDTH}}{description}")
    print()
