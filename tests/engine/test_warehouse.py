"""`export --all --to`, on SQLite and on a Postgres that the test starts."""

from contextlib import contextmanager
from datetime import date

import pandas as pd
import pytest
import sqlalchemy as sql

from rt_platform.assets.hosting import local_cluster
from rt_platform.base.conda import conda_prefix
from rt_platform.base.schema.frames import decoded
from rt_platform.engine import warehouse
from rt_platform.engine.export_tables import sound_tables
from rt_platform.errors import ConsentError, PlatformError
from support.direct import NORTH, Direct

PASSWORD = "hunter2secret"
AWKWARD = 'O\'Neil "North"; \\.'


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    folder = tmp_path_factory.mktemp("postgres")
    (password := folder / "password").write_text(PASSWORD)
    programs = conda_prefix("cluster", local_cluster.PACKAGES) / "bin"
    with local_cluster._postgres(programs, folder, password) as url:
        yield url


@pytest.fixture
def site(tmp_path):
    return Direct.of_one_term(tmp_path / "site")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.long)])
def url(request, site, tmp_path):
    if request.param == "sqlite":
        return warehouse.database_url(f"sqlite:///{tmp_path}/new/w.db", site.workspace)
    found = warehouse.database_url(request.getfixturevalue("postgres"), site.workspace)
    with connected(found) as database:
        database.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return found


@contextmanager
def connected(url):
    with sql.create_engine(url, poolclass=sql.NullPool).begin() as database:
        yield database


def load(site, url):
    return warehouse.load_into(url, sound_tables(site.resolver, None))


def rows(url, query):
    with connected(url) as database:
        return database.exec_driver_sql(query).all()


def test_each_load_replaces_the_last_whole_and_leaves_the_rest_alone(site, url):
    leaver, stayer = sorted(site.children())[:2]
    roster = {"student_id": [stayer], "school_id": "s", "year_level": "1", "class_id": AWKWARD}
    site.deliver("roster/2025/a.csv", pd.DataFrame(roster).assign(enrolled_on="28/01/2025"))
    site.settle()
    load(site, url)
    with connected(url) as database:
        for name in ("live_bands", "clean_rt_rows"):
            loaded, exported = pd.read_sql_table(name, database), decoded(site.table(name))
            assert loaded.to_csv() == exported.to_csv()
        enrolments = sql.Table("roster__enrolments", sql.MetaData(), autoload_with=database)
        (child,) = database.execute(enrolments.select())
        assert (child.class_id, child.enrolled_on, child.left_on) == (
            AWKWARD,
            date(2025, 1, 28),
            None,
        )
        database.exec_driver_sql("CREATE TABLE mine AS SELECT 1 AS n")
        database.exec_driver_sql("CREATE VIEW banded AS SELECT student_id FROM live_bands")
        database.exec_driver_sql("ALTER TABLE live_bands DROP COLUMN band")

    site.withdraw(leaver)
    (site.workspace.inbox.root / "roster/2025/a.csv").unlink()
    site.settle()
    load(site, url)

    assert {child for (child,) in rows(url, "SELECT * FROM banded")} == site.children()
    assert len(rows(url, "SELECT band FROM live_bands")) == 39
    assert rows(url, "SELECT * FROM roster") == []
    assert rows(url, "SELECT * FROM mine") == [(1,)]
    held = rows(url, """SELECT "partition", status FROM manifest WHERE "table" = 'live_bands'""")
    assert held == [("2025-T3", "current")]
    if url.drivername == "sqlite":
        assert leaver.encode() not in site.root.with_name("new").joinpath("w.db").read_bytes()


def test_no_reader_sees_a_load_that_is_under_way_or_overtaken_by_a_withdrawal(
    site, url, monkeypatch
):
    load(site, url)
    insert, seen = warehouse._insert, set()

    def watched(*arguments):
        seen.update(rows(url, "SELECT count(*) FROM live_bands"))
        site.withdraw(leaver)
        insert(*arguments)

    leaver = min(site.children())
    monkeypatch.setattr(warehouse, "_insert", watched)
    (site.workspace.inbox.root / NORTH).rename(site.workspace.inbox.root / f"{NORTH}.csv")
    site.settle()
    with pytest.raises(ConsentError):
        load(site, url)

    assert seen == {(40,)}
    assert rows(url, "SELECT DISTINCT source_file FROM responses") == [("2025-T3/north.csv",)]


def test_a_table_of_the_users_with_one_of_our_names_stops_the_load(site, url):
    with connected(url) as database:
        database.exec_driver_sql("CREATE TABLE live_bands AS SELECT 1 AS n")
    with pytest.raises(PlatformError, match="table of its own named live_bands"):
        load(site, url)
    with connected(url) as database:
        assert sql.inspect(database).get_table_names() == ["live_bands"]


@pytest.mark.long
def test_no_password_is_shown_or_stored(site, postgres):
    wrong = site.command("export", "--all", "--to", postgres.replace(PASSWORD, f"{PASSWORD}x"))
    right = site.command("export", "--all", "--to", postgres)
    assert "password authentication failed" in wrong.output
    assert PASSWORD not in wrong.output + right.output
    assert site.holds(PASSWORD) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"mysql://me:{PASSWORD}@localhost/db", "--to takes"),
        (f"postgresql://me:{PASSWORD}", "--to takes"),
        (f"postgresql://me:a@{PASSWORD}@localhost/db", "%40"),
        ("sqlite://", "Name SQLite's file"),
        ("sqlite:///restricted/w.db", "inside restricted/"),
        ("sqlite:///inbox/w.db", "inside inbox/"),
    ],
)
def test_a_url_that_cannot_be_used_is_refused_unquoted(tmp_path, monkeypatch, text, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(PlatformError, match=cause) as caught:
        warehouse.database_url(text, Direct.empty(tmp_path).workspace)
    assert PASSWORD not in str(caught.value)
