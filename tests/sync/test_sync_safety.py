"""Sync with services that have ways of their own, with very large pushes, and after a restore."""

import gzip
import hashlib
import json
import secrets
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
import s3_server
from support import command
from sync_support import settle

import graphkb
from graphkb.store import preferences
from graphkb.store.bucket import bucket, log, segment
from graphkb.store.bucket.bucket import Bucket, Offline
from graphkb.transfer import backup_file
from graphkb.transfer.backup import restore
from graphkb.upkeep import maintenance

pytestmark = pytest.mark.slow

SECRET = "swordfish-4471"
FIRST = "segments/000000000001.jsonl.gz"


@pytest.fixture
def proxy(s3):
    with ExitStack() as stack:
        yield lambda refusal: stack.enter_context(closing(s3_server.Proxy(s3, refusal)))


@pytest.fixture(scope="session")
def versioned_bucket(s3):
    s3.client.create_bucket(Bucket="versioned")
    s3.client.put_bucket_versioning(Bucket="versioned", VersioningConfiguration={"Status": "Enabled"})
    return "versioned"


@pytest.fixture
def versioned(s3, versioned_bucket):
    return s3_server.Prefix(s3, bucket=versioned_bucket)


def every_version(prefix):
    client, at = prefix.server.client, {"Bucket": prefix.bucket}
    versions = client.list_object_versions(**at, Prefix=f"{prefix.name}segments/")["Versions"]
    found = (client.get_object(**at, Key=each["Key"], VersionId=each["VersionId"]) for each in versions)
    return b"".join(gzip.decompress(each["Body"].read()) for each in found)


def with_secret(laptop):
    laptop.kb.remember(f"The safe opens with {SECRET}")
    laptop.sync()
    return laptop


def test_purge_works_where_a_quoted_tag_never_matches(machine, prefix, proxy):
    ceph = proxy(lambda request: '"' in request.headers.get("If-Match", "") and (412, "PreconditionFailed"))
    laptop = with_secret(machine("laptop", prefix.settings | {"sync_endpoint_url": ceph.url}))
    laptop.kb.purge(text=SECRET)
    assert SECRET.encode() not in prefix.unpacked()
    laptop.kb.remember("Flour is in the loft")
    settle(laptop, machine("desktop"))


def test_purge_deletes_a_buckets_old_versions(machine, versioned):
    laptop = with_secret(machine("laptop", versioned.settings))
    laptop.kb.purge(text=SECRET)
    assert SECRET.encode() not in every_version(versioned)
    settle(laptop, machine("desktop", versioned.settings))


@pytest.mark.parametrize("denied", ["?versions", "versionId="], ids=["listing", "deleting"])
def test_purge_fails_while_old_versions_stay_and_changes_still_travel(machine, versioned, proxy, denied):
    strict = proxy(lambda request: denied in request.path and (403, "AccessDenied"))
    laptop = with_secret(machine("laptop", versioned.settings | {"sync_endpoint_url": strict.url}))
    with pytest.raises(graphkb.Error, match=r"keeps old versions.*s3:DeleteObjectVersion"):
        laptop.kb.purge(text=SECRET)
    laptop.kb.remember("Flour is in the loft")
    settle(laptop, machine("desktop", versioned.settings))
    strict.refusal = lambda _: None
    laptop.kb.purge(text=SECRET)
    assert SECRET.encode() not in every_version(versioned)


@pytest.mark.parametrize("answer", [(403, "AccessDenied"), (501, "NotImplemented")])
def test_a_bucket_without_versions_is_purged_without_listing_them(machine, prefix, proxy, answer):
    plain = proxy(lambda request: "?versions" in request.path and answer)
    laptop = with_secret(machine("laptop", prefix.settings | {"sync_endpoint_url": plain.url}))
    assert laptop.kb.purge(text=SECRET).bucket.startswith("purged")
    assert SECRET.encode() not in prefix.unpacked()


def test_a_service_that_wants_the_bucket_in_the_hosts_name_gets_it_there(machine, prefix, proxy, monkeypatch):
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *more, **options: look_up(s3_server.HOST, *more, **options))
    monkeypatch.setenv("no_proxy", "*")
    by_host = proxy(lambda request: not request.headers["Host"].startswith("memory.") and (403, "AccessDenied"))
    laptop = machine("laptop", prefix.settings | {"sync_endpoint_url": f"http://localhost:{by_host.server_port}"})
    laptop.kb.remember("Flour is in the loft")
    settle(laptop, desktop := machine("desktop"))
    assert desktop.texts() == ["Flour is in the loft"]


@pytest.mark.parametrize("host", ["t3.storage.dev", "fly.storage.tigris.dev"])
def test_tigris_is_addressed_by_host_from_the_first_request(host):
    keys = {"sync_access_key": "dummy", "sync_secret_key": "dummy"}
    tigris = Bucket(preferences.Preferences(sync_bucket="memory", sync_endpoint_url=f"https://{host}", **keys))
    url = tigris._client(tigris._style).generate_presigned_url("get_object", tigris._at("a"))  # which sends nothing
    assert url.startswith(f"https://memory.{host}/graphkb/a?")


def test_a_frozen_service_fails_every_transfer_and_holds_up_no_local_call(machine, s3, monkeypatch):
    laptop = with_secret(machine("laptop"))
    with ThreadPoolExecutor() as pool, monkeypatch.context() as patch, s3.frozen():
        patch.setattr(bucket, "TRANSFER_SECONDS", 0.3)
        transfers = [pool.submit(laptop.sync) for _ in range(3)]
        assert pool.submit(laptop.kb.remember, "Flour is in the loft").result(20).status == "stored"
        assert all("cannot be reached" in str(each.exception(20)) for each in transfers)
    assert laptop.sync().pushed.count == 1


def inflating(good, megabytes):
    """A segment with a true checksum, padded with white space."""
    header, _, body = gzip.decompress(good).partition(b"\n")
    padding = b" " * (1 << 20)
    checksum = hashlib.sha256(padding * megabytes + body).hexdigest()
    header = json.dumps(json.loads(header) | {"sha256": checksum}).encode() + b"\n"
    return gzip.compress(header) + gzip.compress(padding) * megabytes + gzip.compress(body)


@pytest.mark.parametrize("enlarge", [lambda good: inflating(good, 3), lambda good: good + bytes(3 << 20)])
def test_a_huge_segment_is_refused_at_the_limit(machine, prefix, monkeypatch, enlarge):
    monkeypatch.setattr(segment, "MOST_BYTES", 2 << 20, raising=False)
    with_secret(machine("laptop"))
    prefix.put(FIRST, enlarge(prefix.objects()[FIRST]))
    with pytest.raises(graphkb.Error, match=r"over the limit of 2 MiB.*new sync_prefix"):
        machine("desktop").sync()


def test_a_large_push_of_an_earlier_version_is_still_read(machine, prefix, monkeypatch):
    laptop = machine("laptop")
    laptop.kb.remember(" ".join(secrets.token_hex(4) for _ in range(2_000)))
    laptop.sync()
    monkeypatch.setattr(segment, "MOST_BYTES", len(prefix.objects()[FIRST]), raising=False)
    settle(laptop, machine("desktop"))


@pytest.fixture
def small_segments(monkeypatch):
    for name in ("USUAL_BYTES", "MERGED_BYTES"):
        monkeypatch.setattr(segment, name, 1_500, raising=False)


def cut_off(machine, monkeypatch, segments):
    """Syncs until so many segments are in the bucket."""
    append, sent = log.append, []

    def failing(*given):
        sent.append(append(*given))
        if len(sent) == segments:
            raise Offline("cut")
        return sent[-1]

    with monkeypatch.context() as patch, pytest.raises(graphkb.Error, match="cut"):
        patch.setattr(log, "append", failing)
        machine.sync()


@pytest.mark.parametrize("arrived", [1, 3])
def test_one_large_write_goes_as_small_segments_also_when_cut_off(
    machine, prefix, small_segments, monkeypatch, arrived
):
    laptop, desktop = machine("laptop"), machine("desktop")
    made = laptop.kb.remember("See [[Manual]]", about=[f"Oven {number}" for number in range(30)]).id
    laptop.kb.update(made, "See [[Manual]] first")
    cut_off(laptop, monkeypatch, arrived)
    desktop.sync()
    settle(laptop, desktop)
    assert (desktop.texts(), len(desktop.live("entity"))) == (["See [[Manual]] first"], 30)
    sizes = [len(gzip.decompress(data)) for name, data in prefix.objects().items() if name.endswith(".gz")]
    assert max(sizes) < 2_500


def test_a_push_that_is_cut_off_undoes_no_change_of_another_machine(machine, small_segments, monkeypatch):
    laptop, desktop = machine("laptop"), machine("desktop")
    made = laptop.kb.remember("First wording").id
    settle(laptop, desktop)
    laptop.kb.update(made, tags=["heat"])
    laptop.kb.remember("Wide", about=[f"Oven {number}" for number in range(30)])
    desktop.kb.update(made, "Second wording")
    desktop.sync()
    cut_off(laptop, monkeypatch, 2)
    desktop.sync()
    assert "Second wording" in desktop.texts()
    settle(laptop, desktop)
    assert (desktop.rows()[made].text, desktop.rows()[made].tags) == ("Second wording", ("heat",))


def test_a_row_that_fits_no_segment_is_named_and_not_sent(machine, prefix, monkeypatch):
    monkeypatch.setattr(segment, "MOST_BYTES", 10_000, raising=False)
    laptop = machine("laptop")
    made = laptop.kb.remember("flour " * 5_000).id
    with pytest.raises(graphkb.Error, match=f"{made} cannot be sent.*limit"):
        laptop.sync()
    assert FIRST not in prefix.objects()


@pytest.mark.compat
def test_an_old_version_of_a_text_still_links_to_the_entry_that_a_merge_moved(machine):
    pair = machine("laptop"), (desktop := machine("desktop"))
    for each, word in zip(pair, ("gas", "coal"), strict=True):
        each.topic()
        each.tool("hkb_add", to="shop.ovens", content=f"It burns {word}", epoch=1_770_000_000)
    made = desktop.kb.remember("Order more: [[shop.ovens#1770000000]]").id
    desktop.kb.update(made, "Order much more: [[shop.ovens#1770000000]]")
    settle(*pair)
    for each in pair:
        each.kb.update(made, restore=1)
        assert [(source[:10], target) for source, target in each.links()] == [("Order more", "It burns coal")]


def backed_up_then_forgotten(laptop, file):
    made = laptop.kb.remember("Worth recovering").id
    laptop.sync()
    laptop.kb.backup(file)
    laptop.kb.forget(made)
    laptop.sync()


def require_off_until_told(restored):
    with pytest.raises(graphkb.InvalidArgument, match=r"[Ss]ync (is|has been turned) off"):
        restored.sync()
    assert restored.texts() == ["Worth recovering"]


@pytest.mark.parametrize("way", ["elsewhere", "written by an earlier version", "over a store that is set up", "unzip"])
def test_a_restored_backup_does_not_sync_until_told_to(machine, prefix, tmp_path, way):
    backed_up_then_forgotten(laptop := machine("laptop"), file := tmp_path / "backup.zip")
    with zipfile.ZipFile(file) as archive:
        archive.extractall(unzipped := tmp_path / ("copy" if way == "unzip" else "unzipped"))
    if way == "written by an earlier version":
        backup_file.write(
            file, {"journal.sqlite": unzipped / "journal.sqlite", "config.json": laptop.path / "config.json"}
        )
    if way == "over a store that is set up":
        machine("copy", prefix.settings | {"sync_interval": 5}).close()
    if way != "unzip":
        assert "graphkb sync setup" in restore(tmp_path / "copy", file).note
    copy = machine("copy", {name: prefix.settings[name] for name in preferences.SECRETS})
    require_off_until_told(copy)
    command("config", "sync_enabled", "true", "--store", copy.path)
    copy.sync()
    assert copy.texts() == []


@pytest.mark.parametrize("has_settings", [True, False])
def test_neither_a_forced_restore_nor_what_it_keeps_aside_syncs(machine, tmp_path, has_settings):
    backed_up_then_forgotten(laptop := machine("laptop"), file := tmp_path / "backup.zip")
    preferences.write(laptop.path, {"sync_interval": 5})
    laptop.close()
    if not has_settings:
        with zipfile.ZipFile(file) as archive:
            archive.extractall(tmp_path / "unzipped")
        backup_file.write(file, {"journal.sqlite": tmp_path / "unzipped" / "journal.sqlite"})
    with pytest.raises(graphkb.InvalidArgument, match="not empty"):
        restore(laptop.path, file)
    assert preferences.read(laptop.path).sync_enabled
    kept = restore(laptop.path, file, force=True).kept
    salvaged = maintenance.salvage(laptop.path, tmp_path / "salvaged")
    require_off_until_told(machine("laptop", {}))
    assert salvaged.changes
    assert not any(preferences.read(tmp_path / each).sync_enabled for each in (kept, "salvaged"))


def test_no_member_syncs_a_teams_restored_journal_until_told_to(team, machine, tmp_path):
    backed_up_then_forgotten(first := machine("first"), file := tmp_path / "backup.zip")
    second = machine("second")
    restore(tmp_path / "admin", file, force=True)
    for member in (first, first, second):
        require_off_until_told(member)
    command("config", "sync_enabled", "true", "--store", second.path)
    second.sync()
    assert first.texts() == []
