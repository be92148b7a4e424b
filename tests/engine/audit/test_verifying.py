import random
import shutil

from rt_platform.engine.audit.verifying import verify
from support.terms import child


def test_one_changed_byte_in_any_stored_file_is_named(small_site):
    small_site.deliver("withdrawn/list.csv", f"student_id\n{child(101)}\n")
    small_site.build("responses")
    store, rng = small_site.workspace.store, random.Random(1)
    kept = [path for path in store.root.rglob("*.*") if not {"dagster", "locks"} & set(path.parts)]
    files = [path for path in kept if path.is_file()]
    assert {path.suffix for path in files} == {".parquet", ".nc", ".json"}
    assert verify(store) == []

    for path in files:
        whole = path.read_bytes()
        for place in (0, rng.randrange(len(whole)), len(whole) - 1):
            path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
            assert any(str(path) in fault for fault in verify(store)), (path, place)
        path.write_bytes(whole)


def test_a_lost_version_and_a_smuggled_file_fail_the_command(small_site):
    (lost,) = small_site.root.glob("store/versions/score_m0/*/*/")
    (host,) = small_site.root.glob("store/versions/live_bands/*/*/")
    shutil.rmtree(lost)
    (host / "extra.parquet").write_bytes(b"")

    result = small_site.command("verify")

    assert result.exit_code == 1
    assert f"{lost} is missing" in result.stdout
    assert "extra.parquet is not in its receipt" in result.stdout
