"""The `tazzz` command. Each subcommand's module loads only when it is used."""

import os
import signal
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from infra.processes.startup import tune_interpreter
from resources.errors import OperatorError, UsageError

if TYPE_CHECKING:
    from cyclopts import App

SUMMARY = "Car listings in, finished Russian cards out."
GROUPS = {
    "cars": "Look at a car, or at rejected rows.",
    "cards": "Rebuild and check the stored cards.",
    "rates": "Exchange rates.",
    "delivery": "Delivery inside Russia.",
    "glossary": "Translations.",
    "listings": "Moderate visitors' listings.",
    "market": "What cars say of each other.",
    "keys": "Developer keys.",
    "platforms": "Turn the platforms on and off.",
    "search": "Live search.",
    "configs": "Spec sheets.",
    "news": "The news crawler.",
    "host": "Server tools.",
    "db": "The database.",
}
COMMANDS = {
    "up": ("up:up", "Start the database, Dagster and the API."),
    "serve": ("serve:serve", "Run one process alone, or check its health."),
    "login": ("login:login", "Show the links that sign in to Dagster and the operator's pages."),
    "import": ("listings:import_listings", "Load files or folders of listings."),
    "generate": ("listings:generate", "Add synthetic cars, or take them out."),
    "enrich": ("enrich:enrich", "Run the enrichers now."),
    "status": ("cards:status", "Health at a glance."),
    "prune": ("prune:prune", "Delete old posts, inbox files, rejected rows and long-gone cars."),
    "bench": ("bench:bench", "Run benchmarks on a scratch database."),
    "cars show": ("cars:show", "A car with its source link and stored card."),
    "cars edit": ("corrections:edit", "Correct a car; the correction survives imports."),
    "cars reparse": ("listings:reparse", "Read the stored source records again."),
    "cars rejects": ("cars:rejects", "Rejected rows, with their file, line and cause."),
    "cards rebuild": ("cards:rebuild", "Bring every stored card up to date."),
    "cards verify": ("cards:verify", "Compare every stored card with a fresh build."),
    "cards retry": ("cards:retry", "Replay the parked cars."),
    "cards gate": ("rollout:gate", "The verdict of the shadow comparison."),
    "rates import": ("listings:import_rate_files", "Load Bank of Russia daily files."),
    "rates reprice": ("money:reprice", "Recompute the prices that have expired or drifted."),
    "delivery import": ("money:import_delivery", "Load carriers' prices by city."),
    "glossary import": ("glossary:import_entries", "Add translations."),
    "glossary missing": ("glossary:missing", "Untranslated terms, most frequent first."),
    "market refresh": ("market:refresh", "Renew the market prices, snapshots and filter counts."),
    "export": ("export:export", "Write cars to a Parquet or CSV file."),
    "token": ("visitors:token", "Issue a visitor's JWT."),
    "listings pending": ("visitors:pending", "Listings that wait for moderation."),
    "listings approve": ("visitors:approve", "Approve a listing."),
    "listings reject": ("visitors:reject", "Reject a listing."),
    "keys create": ("keys:create", "Create a developer key."),
    "keys list": ("keys:list_keys", "List the developer keys."),
    "keys revoke": ("keys:revoke", "Revoke a developer key."),
    "platforms list": ("platforms:list_platforms", "Each platform's state, and the proxies' health."),
    "platforms enable": ("platforms:enable", "Let searches call a platform."),
    "platforms disable": ("platforms:disable", "Stop calling a platform."),
    "platforms resume": ("platforms:resume", "Lift a platform's suspension."),
    "search preflight": ("search_preflight:preflight", "Whether this machine can carry N searches."),
    "search report": ("search_report:report", "Compare the dispatch modes and the platforms."),
    "search save": ("saved_searches:save", "Save a search to run on a schedule."),
    "search list": ("saved_searches:list_searches", "List the saved searches."),
    "search remove": ("saved_searches:remove", "Remove a saved search."),
    "search run": ("saved_searches:run", "Run a saved search now."),
    "configs import": ("configs:import_sheets", "Load DongCheDi's and Autohome's spec sheets."),
    "configs inventory": ("configs_inventory:inventory", "Each key's share of the bytes, and who reads it."),
    "configs lz4": ("configs_diet:lz4", "Recompress the text columns with lz4, or go back."),
    "configs diet": ("configs_diet:diet", "Slim the stored sheets; their text goes to an archive."),
    "configs restore": ("configs_diet:restore", "Put the original text back."),
    "configs archive": ("configs_archive:archive", "Move the archive out to a file, or back."),
    "configs drop-archive": ("configs_archive:drop_archive", "Delete the archive for good."),
    "configs report": ("configs_diet:report", "Sizes before and after, and cache hits."),
    "news add": ("news_sources:add", "Add a feed, a Telegram channel or an OPML file."),
    "news list": ("news_sources:list_sources", "List the sources."),
    "news remove": ("news_sources:remove", "Remove a source."),
    "news crawl": ("news_sources:crawl", "Collect new posts."),
    "news work": ("news_work:work", "Classify the queued posts."),
    "news retry": ("news_work:retry", "Queue the parked posts again."),
    "news rules": ("news_work:rules", "Check the news rules, or copy them for editing."),
    "host disk": ("host_disk:disk", "Measure a disk, and size a new one."),
    "host plans": ("host_plans:plans", "Save and compare the hottest queries' plans."),
    "host capacity": ("host_capacity:capacity", "The memory budget, and how long disk and cache last."),
    "host inventory": ("host_neighbour:inventory", "What runs on this server, as a checklist."),
    "host evict": ("host_neighbour:evict", "Move another compose project away."),
    "host move": ("host_move:move", "Move the data to another disk."),
    "db backup": ("backups:backup", "Write a verified dump, with secrets and photos."),
    "db restore": ("backups:restore", "Load a backup into an empty home."),
    "db url": ("db:url", "Print a libpq URL."),
    "db migrate": ("db:migrate", "Bring the database up to this release."),
    "db compact": ("compact:compact", "Recompress stored cards and source records."),
    "db stop": ("db:stop", "Stop the embedded database."),
}


def overview() -> str:
    """The first page of help. Loading the parser and its renderer would take ten times as long."""
    entries = GROUPS | {words: text for words, (_, text) in COMMANDS.items() if " " not in words}
    rows = [*sorted(entries.items()), ("--version", "Print the version.")]
    lines = [f"  {name:<11}{text}" for name, text in rows]
    return "\n".join(["Usage: tazzz COMMAND", "", SUMMARY, "", *lines, "", "More: tazzz COMMAND --help"])


def build_app() -> "App":
    from cyclopts import App

    app = App(name="tazzz", help=SUMMARY, version=_version, result_action="return_value")
    for group, help_text in GROUPS.items():
        app.command(App(name=group, help=help_text))
    for words, (target, help_text) in COMMANDS.items():
        group, _, name = words.rpartition(" ")
        (app[group] if group else app).command(f"infra.cli.{target}", name=name, help=help_text)
    return app


def _version() -> str:
    from importlib.metadata import version

    return version("tazzz")


def run(arguments: Sequence[str]) -> int:
    """The exit status: 0 done, 1 rejected something or found a fault, 2 wrong usage."""
    if list(arguments) in ([], ["--help"], ["-h"]):
        print(overview())
        return 0
    from cyclopts import CycloptsError

    try:
        return int(build_app()(arguments, exit_on_error=False, print_error=False) or 0)
    except CycloptsError as error:
        fault: OperatorError = UsageError(" ".join(str(error).split()))
    except OperatorError as error:
        fault = error
    except Exception as error:
        import psycopg

        if not isinstance(error, psycopg.OperationalError):
            raise
        fault = OperatorError(f"The database failed: {str(error).splitlines()[0]}. What was saved is kept.")
    from infra.cli.common import print_json, print_line

    print_line(f"tazzz: {fault}", is_aside=True)
    if "--json" in arguments:
        print_json({"error": str(fault)})
    return fault.exit_status


def main() -> NoReturn:
    tune_interpreter()
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BrokenPipeError:  # As under `| head`. Python would complain again while flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 128 + signal.SIGPIPE
    sys.exit(status)
