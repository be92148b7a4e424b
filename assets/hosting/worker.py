"""A Celery worker that runs one workspace's steps, one at a time."""

import os
import threading
import time
import uuid
from contextlib import suppress
from typing import Any

from celery import Task
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task
from redis import Redis, RedisError

from rt_platform.assets.hosting import WORKSPACE_VARIABLE
from rt_platform.assets.hosting.cluster import Cluster
from rt_platform.workspace import Workspace

# Where Celery's Redis transport keeps the time at which each unfinished task was handed out.
_LEASES = "unacked_index"


def renew_lease(cluster: Cluster, tag: str, done: threading.Event) -> None:
    """A renewal that fails is made up for by the next, of which five fit into a lease."""
    pause = cluster.lease_sec / 5
    patience = {"socket_timeout": pause, "socket_connect_timeout": pause}
    with Redis.from_url(cluster.redis_url, **patience) as redis:
        while not done.wait(pause):
            with suppress(RedisError):
                redis.zadd(_LEASES, {tag: time.time()}, xx=True)


def _leased_task(cluster: Cluster) -> type[Task]:
    class LeasedTask(Task):
        """Renews its lease while it runs, so the lease can be far shorter than the longest fit."""

        def __call__(self, *arguments: Any, **options: Any) -> Any:
            tag, done = self.request.properties["delivery_tag"], threading.Event()
            threading.Thread(target=renew_lease, args=(cluster, tag, done), daemon=True).start()
            try:
                return self.run(*arguments, **options)
            finally:
                done.set()

    return LeasedTask


def work(workspace: Workspace, cluster: Cluster) -> None:
    os.environ[WORKSPACE_VARIABLE] = str(workspace.root)
    app = make_app({"broker": cluster.redis_url, "backend": cluster.redis_url})
    app.conf.update(cluster.celery_settings())
    create_task(app, base=_leased_task(cluster))
    name = f"rt-platform-{uuid.uuid4().hex[:8]}@%h"
    app.worker_main(["worker", "--concurrency=1", "--loglevel=WARNING", f"--hostname={name}"])
