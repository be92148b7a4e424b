"""`fetch` fills a folder that a server can install from. A local mirror is its source."""

import hashlib
import io
import json
import shutil
import tarfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from rt_platform.base.conda import CHANNEL_VARIABLE, conda_prefix
from support.workspaces import cli

NEEDS = {"sampler": ["compiler"], "compiler": [], "unwanted": []}


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    folder, listing = tmp_path / "upstream/noarch", {}
    folder.mkdir(parents=True)
    for name, depends in NEEDS.items():
        index = {"name": name, "version": "1", "build": "0", "build_number": 0, "depends": depends}
        index["subdir"] = "noarch"
        paths = {"paths_version": 1, "paths": [{"_path": f"bin/{name}", "path_type": "hardlink"}]}
        files = {"info/index.json": index, "info/paths.json": paths, f"bin/{name}": name}
        with tarfile.open(path := folder / f"{name}-1-0.tar.bz2", "w:bz2") as package:
            for place, content in files.items():
                entry = tarfile.TarInfo(place)
                entry.size = len(text := json.dumps(content).encode())
                package.addfile(entry, io.BytesIO(text))
        listing[path.name] = index | {"sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    (folder / "repodata.json").write_text(json.dumps({"packages": listing}))
    monkeypatch.setenv("RT_PLATFORM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("rt_platform.sampling.toolchain.PACKAGES", ["sampler"])
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        monkeypatch.setenv(CHANNEL_VARIABLE, f"http://127.0.0.1:{server.server_port}/upstream")
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield folder
        server.shutdown()


def test_the_fetched_folder_alone_installs_all_that_is_needed(upstream, tmp_path, monkeypatch):
    out = tmp_path / "for the server"
    assert "has 2 packages" in cli("fetch", "--out", out).output
    (out / "noarch/compiler-1-0.tar.bz2").write_bytes(b"cut short")
    assert cli("fetch", "--out", out).exit_code == 0

    shutil.rmtree(upstream)
    monkeypatch.setenv(CHANNEL_VARIABLE, str(out))
    prefix = conda_prefix("tools", ["sampler"])

    assert {path.name for path in (prefix / "bin").iterdir()} == {"sampler", "compiler"}


def test_a_damaged_download_is_refused(upstream, tmp_path):
    (upstream / "compiler-1-0.tar.bz2").write_bytes(b"cut short")
    result = cli("fetch", "--out", tmp_path / "out")
    assert (result.exit_code, "came damaged" in result.output) == (1, True)
    assert not (tmp_path / "out/noarch/repodata.json").exists()
