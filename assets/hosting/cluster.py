"""The distributed set-up. A workspace with a cluster.toml runs its steps on Celery workers."""

import tomllib
from importlib.util import find_spec
from typing import Any

import dagster as dg
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from rt_platform.assets.hosting import CLUSTER_FILE
from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace


class Cluster(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    postgres_url: str = Field(pattern=r"^postgres(ql)?(\+psycopg2)?://")
    redis_url: str = Field(pattern=r"^rediss?://")
    samplers: int = Field(1, ge=1)  # fits at once: one for each machine
    # A worker that has been silent for this long is taken for dead, and another gets its step.
    lease_sec: int = Field(60, ge=10)

    @field_validator("redis_url")
    @classmethod
    def _verifies_the_server(cls, url: str) -> str:
        """Celery refuses a TLS address that does not say whether to check the certificate."""
        if url.startswith("rediss:") and "ssl_cert_reqs=" not in url:
            return f"{url}{'&' if '?' in url else '?'}ssl_cert_reqs=required"
        return url

    def instance_settings(self, embedded: dict[str, Any]) -> dict[str, Any]:
        url = f"postgresql+psycopg2://{self.postgres_url.partition('://')[2]}"
        embedded["concurrency"]["pools"]["default_limit"] = self.samplers
        return embedded | {"storage": {"postgres": {"postgres_url": url}}}

    def celery_settings(self) -> dict[str, Any]:
        """A step stays in the queue until it is done. Doing one twice is safe: it is current."""
        return {
            "task_acks_late": True,
            "task_reject_on_worker_lost": True,
            "worker_prefetch_multiplier": 1,
            "broker_transport_options": {"visibility_timeout": self.lease_sec, "max_retries": 3},
        }

    def executor(self) -> dg.ExecutorDefinition:
        from dagster_celery import celery_executor

        urls = {"broker": self.redis_url, "backend": self.redis_url}
        return celery_executor.configured(urls | {"config_source": self.celery_settings()})


def read_cluster(workspace: Workspace) -> Cluster | None:
    path = workspace.root / CLUSTER_FILE
    if not path.exists():
        return None
    if not all(map(find_spec, ["dagster_celery", "dagster_postgres", "redis"])):
        raise PlatformError(f'{CLUSTER_FILE} needs the cluster extra: pip install ".[cluster]"')
    try:
        return Cluster.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except tomllib.TOMLDecodeError as error:
        raise PlatformError(f"{CLUSTER_FILE} is not valid TOML: {error}.") from None
    except ValidationError as error:
        # Not the whole text, which would quote a URL and its password.
        fault = error.errors()[0]
        raise PlatformError(f"{CLUSTER_FILE}, {fault['loc'][0]}: {fault['msg']}.") from None
