"""Receipts as OpenLineage run events (https://openlineage.io/spec/2-0-2/OpenLineage.json)."""

import uuid
from typing import Any

from rt_platform.base.store.receipt import Outcome, Receipt
from rt_platform.engine.graph.catalogue import Catalogue

NAMESPACE = "rt-platform"
_SPEC = "https://openlineage.io/spec"
_CORE = f"{_SPEC}/2-0-2/OpenLineage.json"


def run_events(catalogue: Catalogue, receipt: Receipt) -> list[dict[str, Any]]:
    """The start and the end of one version's build. A receipt has one time, which both give."""
    end = _ending(catalogue, receipt)
    start = end | {"eventType": "START", "run": {"runId": end["run"]["runId"]}, "outputs": []}
    return [start, end]


def _ending(catalogue: Catalogue, receipt: Receipt) -> dict[str, Any]:
    """Its custom facet holds the whole receipt."""
    basis = receipt.basis
    folder = catalogue.recipes[basis.asset].inbox
    producer = f"urn:rt-platform:{receipt.libraries['rt-platform']}"

    def facet(kind: str, version: str, **fields: Any) -> dict[str, Any]:
        schema = f"{_SPEC}/facets/{version}/{kind}.json#/$defs/{kind}"
        return {"_producer": producer, "_schemaURL": schema, **fields}

    def dataset(name: str, version: str, **facets: Any) -> dict[str, Any]:
        facets["version"] = facet("DatasetVersionDatasetFacet", "1-0-1", datasetVersion=version)
        return {"namespace": NAMESPACE, "name": name, "facets": facets}

    def output(table: str) -> dict[str, Any]:
        columns = catalogue.tables[table].columns if table in catalogue.tables else ()
        fields = [{"name": c.name, "type": c.kind, "description": c.meaning} for c in columns]
        schema = facet("SchemaDatasetFacet", "1-1-1", fields=fields)
        rows = facet("OutputStatisticsOutputDatasetFacet", "1-0-2", rowCount=receipt.rows(table))
        described = dataset(f"{table}/{basis.partition}", receipt.key, schema=schema)
        return described | {"outputFacets": {"outputStatistics": rows}}

    whole_receipt = {
        "_producer": producer,
        "_schemaURL": f"{_CORE}#/$defs/RunFacet",
        **receipt.model_dump(mode="json"),
    }
    return {
        "eventType": "FAIL" if receipt.outcome is Outcome.REJECTED else "COMPLETE",
        "eventTime": receipt.created_at.isoformat(),
        "producer": producer,
        "schemaURL": f"{_CORE}#/$defs/RunEvent",
        "run": {
            "runId": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{receipt.run_id}/{receipt.key}")),
            "facets": {"rtPlatform_receipt": whole_receipt},
        },
        "job": {"namespace": NAMESPACE, "name": basis.asset},
        "inputs": [
            *(dataset(f"inbox/{folder}/{file.name}", file.sha256) for file in basis.sources),
            *(dataset(f"{i.table}/{i.partition}", i.version) for i in basis.inputs if i.version),
        ],
        "outputs": [output(table) for table in receipt.tables],
    }
