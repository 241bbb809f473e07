"""The `tazzz` command. Each subcommand's module loads only when it is used."""

import os
import signal
import sys
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NoReturn

from resources.errors import OperatorError, UsageError

if TYPE_CHECKING:
    from cyclopts import App

SUMMARY = "Car listings in, finished Russian cards out."
# The first page of help. It is written out here, so that showing it loads no command.
SUMMARIES = {
    "bench": "Run benchmarks on a scratch database.",
    "cards": "Rebuild and check the stored cards.",
    "cars": "Show, correct or reparse cars; list rejected rows.",
    "check": "Try a platform, a feed or the language model, and name what differs.",
    "columns": "List or forget how a source's headings are mapped.",
    "configs": "Import and slim spec sheets.",
    "db": "Migrate, back up, restore or stop the database.",
    "delivery": "Import delivery prices inside Russia.",
    "enquiries": "List what visitors asked about cars.",
    "enrich": "Run the enrichers now.",
    "export": "Write cars to a Parquet or CSV file.",
    "feeds": "Load dealers' stock feeds from their addresses.",
    "generate": "Add synthetic cars, or take them out.",
    "glossary": "Import translations, or list missing ones.",
    "vehicles": "Extend the table of makes, models, generations and engines.",
    "host": "Measure the server, or move its data.",
    "import": "Load files or folders of listings.",
    "keys": "Create, list and revoke developer keys.",
    "listings": "Moderate visitors' listings.",
    "login": "Show the links that sign in to Dagster and the operator's pages.",
    "market": "Refresh the showcase, the popular cars and the market prices.",
    "news": "Collect and classify news.",
    "platforms": "Turn the platforms on and off.",
    "prune": "Delete old posts, inbox files, rejected rows and long-gone cars.",
    "rates": "Import exchange rates, and reprice cars.",
    "search": "Check, report on and schedule live searches.",
    "serve": "Run one process alone, or check its health.",
    "status": "Show health at a glance.",
    "token": "Issue a visitor's JWT.",
    "up": "Start the database, Dagster and the API.",
    "webhook": "Retry the messages of the webhook, or show its secret.",
}
# Each command's function, whose docstring is its help.
COMMANDS = {
    "bench": "infra.cli.bench:bench",
    "cards rebuild": "infra.cli.cards:rebuild",
    "cards verify": "infra.cli.cards:verify",
    "cards retry": "infra.cli.cards:retry",
    "cards gate": "infra.cli.cards:gate",
    "cars show": "infra.cli.cars:show",
    "cars edit": "infra.cli.cars:edit",
    "cars reparse": "infra.cli.cars:reparse",
    "cars rejects": "infra.cli.cars:rejects",
    "check platform": "infra.cli.check:platform",
    "check feed": "infra.cli.check:feed",
    "check model": "infra.cli.check:model",
    "columns list": "infra.cli.feeds:list_columns",
    "columns forget": "infra.cli.feeds:forget_columns",
    "configs import": "infra.cli.configs:import_sheets",
    "configs inventory": "infra.cli.configs:inventory",
    "configs lz4": "infra.cli.configs:lz4",
    "configs diet": "infra.cli.configs:diet",
    "configs restore": "infra.cli.configs:restore",
    "configs archive": "infra.cli.configs:archive",
    "configs drop-archive": "infra.cli.configs:drop_archive",
    "configs report": "infra.cli.configs:report",
    "db backup": "infra.cli.db:backup",
    "db restore": "infra.cli.db:restore",
    "db url": "infra.cli.db:url",
    "db migrate": "infra.cli.db:migrate",
    "db compact": "infra.cli.db:compact",
    "db pack": "infra.cli.db:pack",
    "db stop": "infra.cli.db:stop",
    "delivery import": "infra.cli.money:import_delivery",
    "enquiries list": "infra.cli.enquiries:list_enquiries",
    "enrich": "infra.cli.cards:enrich",
    "export": "infra.cli.export:export",
    "feeds add": "infra.cli.feeds:add",
    "feeds list": "infra.cli.feeds:list_feeds",
    "feeds load": "infra.cli.feeds:load",
    "feeds remove": "infra.cli.feeds:remove",
    "generate": "infra.cli.listings:generate",
    "glossary import": "infra.cli.glossary:import_entries",
    "glossary missing": "infra.cli.glossary:missing",
    "host disk": "infra.cli.host_measuring:disk",
    "host plans": "infra.cli.host_measuring:plans",
    "host capacity": "infra.cli.host_measuring:capacity",
    "host inventory": "infra.cli.host_moving:inventory",
    "host evict": "infra.cli.host_moving:evict",
    "host move": "infra.cli.host_moving:move",
    "import": "infra.cli.listings:import_listings",
    "keys create": "infra.cli.audience:create_developer_key",
    "keys list": "infra.cli.audience:list_developer_keys",
    "keys revoke": "infra.cli.audience:revoke_developer_key",
    "listings pending": "infra.cli.audience:pending",
    "listings approve": "infra.cli.audience:approve",
    "listings reject": "infra.cli.audience:reject",
    "login": "infra.cli.up:login",
    "market refresh": "infra.cli.audience:refresh_market_data",
    "news add": "infra.cli.news:add",
    "news list": "infra.cli.news:list_sources",
    "news remove": "infra.cli.news:remove",
    "news crawl": "infra.cli.news:crawl",
    "news work": "infra.cli.news:work",
    "news retry": "infra.cli.news:retry",
    "news rules": "infra.cli.news:rules",
    "platforms list": "infra.cli.platforms:list_platforms",
    "platforms enable": "infra.cli.platforms:enable",
    "platforms disable": "infra.cli.platforms:disable",
    "platforms resume": "infra.cli.platforms:resume",
    "prune": "infra.cli.db:prune",
    "rates import": "infra.cli.money:import_rate_files",
    "rates reprice": "infra.cli.money:reprice",
    "search preflight": "infra.cli.search:preflight",
    "search report": "infra.cli.search:report",
    "search save": "infra.cli.search:save",
    "search list": "infra.cli.search:list_searches",
    "search remove": "infra.cli.search:remove",
    "search run": "infra.cli.search:run",
    "serve": "infra.cli.up:serve",
    "status": "infra.cli.status:status",
    "token": "infra.cli.audience:token",
    "up": "infra.cli.up:up",
    "vehicles import": "infra.cli.glossary:import_vehicle_file",
    "webhook retry": "infra.cli.enquiries:retry_webhook",
    "webhook secret": "infra.cli.enquiries:show_webhook_secret",
}


def overview() -> str:
    """Returns the first page of help. Loading the parser and its renderer would take ten times as long."""
    rows = [*SUMMARIES.items(), ("--version", "Print the version.")]
    lines = [f"  {name:<11}{text}" for name, text in rows]
    return "\n".join(["Usage: tazzz COMMAND", "", SUMMARY, "", *lines, "", "More: tazzz COMMAND --help"])


def build_app(arguments: Sequence[str] = ()) -> "App":
    """Returns the parser. It loads the commands of the group that the arguments name only to list them."""
    from cyclopts import App

    app = App(name="tazzz", help=SUMMARY, version=_version, result_action="return_value")
    for group, summary in SUMMARIES.items():
        if group not in COMMANDS:
            app.command(App(name=group, help=summary))
    listed_group = None if not arguments or " ".join(arguments[:2]) in COMMANDS else arguments[0]
    for words, target in COMMANDS.items():
        group, _, name = words.rpartition(" ")
        command = resolve_name(target) if group == listed_group else target
        (app[group] if group else app).command(command, name=name)
    return app


def _version() -> str:
    from importlib.metadata import version

    return version("tazzz")


def _warn_of_unknown_variables() -> None:
    from infra.cli.common import print_aside
    from infra.variables import unknown_name_warnings

    for warning in unknown_name_warnings():
        print_aside(f"tazzz: {warning}")


def run(arguments: Sequence[str]) -> int:
    """Runs a command and returns its status: 0 done, 1 rejected something or found a fault, 2 wrong usage."""
    if list(arguments) in ([], ["--help"], ["-h"]):
        print(overview())
        return 0
    from cyclopts import CycloptsError

    if not {"--help", "-h", "--version"} & set(arguments):
        _warn_of_unknown_variables()
    try:
        return int(build_app(arguments)(arguments, exit_on_error=False, print_error=False) or 0)
    except CycloptsError as error:
        fault: OperatorError = UsageError(" ".join(str(error).split()))
    except OperatorError as error:
        fault = error
    except Exception as error:
        import psycopg

        if not isinstance(error, psycopg.OperationalError):
            raise
        fault = OperatorError(f"The database failed: {str(error).splitlines()[0]}. What was saved is kept.")
    from infra.cli.common import print_aside, print_json

    print_aside(f"tazzz: {fault}")
    if "--json" in arguments:
        print_json({"error": str(fault)})
    return fault.exit_status


def main() -> NoReturn:
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BrokenPipeError:  # The reader left, as `| head` does. The flush at exit must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 128 + signal.SIGPIPE
    sys.exit(status)
