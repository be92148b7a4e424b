import hashlib
import json
from importlib.metadata import version

from support.terms import ID_MARK, export


def test_a_record_traces_a_fit_to_its_files_policy_checks_and_libraries(small_site):
    result = small_site.command("audit", "fit_t1b", "--partition", "2025.year1")

    page, lines = (
        small_site.root.joinpath(path).read_text() for path in result.stdout.splitlines()
    )
    events = [json.loads(line) for line in lines.splitlines()]
    south = hashlib.sha256((small_site.root / "inbox/responses/2025-T3/south.csv").read_bytes())
    for fact in (south.hexdigest(), "responses.rounding", "declared_schema", version("pandas")):
        assert fact in page
        assert fact in lines
    assert ID_MARK not in page + lines
    assert [event["job"]["name"] for event in events][::6] == ["responses", "fit_t1b"]
    for start, end in zip(events[::2], events[1::2], strict=True):
        assert (start["eventType"], end["eventType"]) == ("START", "COMPLETE")
        assert start["run"]["runId"] == end["run"]["runId"]

    def datasets(side):
        return {
            (dataset["name"], dataset["facets"]["version"]["datasetVersion"])
            for event in events
            for dataset in event[side]
        }

    made_by_nothing = {name for name, _ in datasets("inputs") - datasets("outputs")}
    assert made_by_nothing == {f"inbox/responses/2025-T3/{s}.csv" for s in ("north", "south")}


def test_a_file_name_is_text_in_the_record_and_a_stale_result_is_refused(small_site):
    small_site.deliver("responses/2025-T3/<img src=x>.csv", export(range(200, 205)))
    assert small_site.command("audit", "responses").exit_code == 1
    small_site.build("responses")

    small_site.command("audit", "responses")

    assert "&lt;img src=x&gt;" in (small_site.root / "restricted/audit/responses.html").read_text()
