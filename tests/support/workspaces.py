"""Drives a workspace as a user does, through the command line, within the test's process."""

import io
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import dagster as dg
import pandas as pd
import tomli_w
from typer.testing import CliRunner

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting.instance import open_instance
from rt_platform.assets.wiring.graph import graph_definitions
from rt_platform.assets.wiring.launching import run_config
from rt_platform.cli.app import app
from rt_platform.cli.run_summary import error_lines, warning_lines
from rt_platform.engine.graph.building import bring_up_to_date
from rt_platform.engine.graph.overview import reminders, unread_files
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.upkeep import after_run, before_run
from rt_platform.expectations.validation import validate
from rt_platform.reports.mirror import mirror_pages
from rt_platform.simulation.workspace import simulate_workspace
from rt_platform.workspace import Workspace


def cli(*arguments):
    """A command's result: exit_code, stdout, stderr and output. A crash is raised as it is."""
    return CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False)


def _due(states):
    return [state for state in states if state.pending and not state.waits_for]


@dataclass
class Site:
    """One workspace."""

    root: Path

    @classmethod
    def empty(cls, root, policy=None):
        Workspace.create(root)
        site = cls(root)
        site.set_policy(policy or {})
        return site

    @classmethod
    def simulated(cls, root, students=30, seed=1, **options):
        return cls.empty(root, simulate_workspace(root, students, seed, **options))

    @classmethod
    def copy_of(cls, source, root):
        """A writable copy of a workspace, store and all."""
        shutil.copytree(source, root, copy_function=shutil.copyfile)
        for folder in [root, *(path for path in root.rglob("*") if path.is_dir())]:
            folder.chmod(0o700)
        return cls(root)

    @property
    def workspace(self):
        return Workspace.open(self.root)

    def set_policy(self, policy):
        """Replace policy.toml with TOML text or a nested dict."""
        text = policy if isinstance(policy, str) else tomli_w.dumps(policy)
        (self.root / "policy.toml").write_text(text)

    def change_policy(self, key, value):
        """Set one dotted key and keep the rest."""
        policy = self.workspace.read_policy().model_dump(mode="json", exclude_unset=True)
        *tables, name = key.split(".")
        node = policy
        for table in tables:
            node = node.setdefault(table, {})
        node[name] = value
        self.set_policy(policy)

    def deliver(self, name, content):
        """Put a frame, text or bytes at inbox/NAME, such as responses/2025-T3/a.csv."""
        path = self.root / "inbox" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def command(self, name, *arguments):
        return cli(name, "-w", self.root, *arguments)

    def run(self, *assets, expect=0):
        """`run --select` each asset, and require this exit status."""
        result = self.command("run", *(part for a in assets for part in ("--select", a)))
        assert result.exit_code == expect, result.output
        return result

    def build(self, *assets, expect=0):
        """As `run`, with the same engine and gates, where Dagster's part in it is not the point.

        Gives the warnings and errors that `run` would end with.
        """
        workspace, assets = self.workspace, assets or CATALOGUE.default_assets()
        before_run(workspace, CATALOGUE)
        while due := _due(Resolver(workspace, CATALOGUE).with_upstream(assets, None)):
            for state in due:
                recipe = CATALOGUE.recipes[state.asset]
                built = bring_up_to_date(
                    workspace, CATALOGUE, recipe, state.partition, validate, ""
                )
            assert not built.pending or built.basis != state.basis, built.describe()
        resolver = Resolver(workspace, CATALOGUE)
        mirror_pages(resolver)
        after_run(resolver)
        states = resolver.with_upstream(assets, None, earlier_terms=False)
        errors = [*unread_files(resolver), *error_lines(states)]
        assert bool(errors) == expect, errors
        return "\n".join([*reminders(resolver), *warning_lines(states), *errors])

    def export(self, table, *options):
        result = self.command("export", table, *options)
        assert result.exit_code == 0, result.output
        text = dict.fromkeys(["student_id", "school_id", "item_id", "cohort", "year"], "str")
        return pd.read_csv(io.StringIO(result.stdout), dtype=text)

    def status(self):
        """Each row of `status --json`, by asset and partition."""
        rows = json.loads(self.command("status", "--json").stdout)
        return {(row["asset"], row["partition"]): row for row in rows}

    def versions(self):
        """Every stored version as (asset, partition, key): a rebuild adds to this set."""
        return {folder.parts[-3:] for folder in self.workspace.store.version_folders()}

    def materialize(self, assets, partition, *, checks=True):
        """Launch these assets alone, as the UI does, with or without their checks."""
        job = graph_definitions().resolve_job_def(CATALOGUE.recipes[assets[0]].job)
        subset = job.get_subset(
            asset_selection={dg.AssetKey(asset) for asset in assets},
            asset_check_selection=None if checks else set(),
        )
        with open_instance(self.workspace) as instance:
            return subset.execute_in_process(
                instance=instance,
                partition_key=partition,
                run_config=run_config(self.workspace),
                raise_on_error=False,
            )


def _full_run(site, gate, downstream, partitions):
    return [site.command("run", "--select", downstream).exit_code == 0]


def _downstream_only(site, gate, downstream, partitions):
    return [site.materialize([downstream], partitions[1]).success]


def _checks_deselected(site, gate, downstream, partitions):
    first = site.materialize([gate], partitions[0], checks=False)
    return [first.success, site.materialize([downstream], partitions[1], checks=False).success]


# Ways to try to get past a gate: route(site, gate, downstream, (their partitions)) gives the
# success of each launch. A real backfill needs the daemon: see support.daemon.
ROUTES = {
    "full_run": _full_run,
    "downstream_only": _downstream_only,
    "checks_deselected": _checks_deselected,
}
