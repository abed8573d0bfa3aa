from argparse import ArgumentParser
from typing import Any

from classifier.management.base import DataCommand
from classifier.services.people import tokens

ROLES = {role.name.lower(): role for role in tokens.MAKER_NEEDS}


class Command(DataCommand):
    help = "Make an API token and print it. It cannot be shown again."
    makes_installation = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--role", choices=ROLES, required=True, help="classify and submit do that alone, and read nothing"
        )
        parser.add_argument("--name", default="From the command line", help="what the token is for")
        super().add_arguments(parser)

    def work(self, *, role: str, name: str, **options: Any) -> None:
        secret = tokens.create(self.team, name=name, role=ROLES[role], user=None)
        self.report(secret, {"token": secret, "role": role, "team": self.team.slug})
