from harness.results.run import read_run
from tests.expectations.nights import mac, when_offset

OPS = "ceil neg"


def shards(night, *indices, **more):
    return [night.run(when_offset, ops=OPS, shard=f"{index}/3", **more) for index in indices]


def test_merged_shards_are_the_whole_run(night):
    night.command("merge", *shards(night, 3, 1, 2), "--out", "all.jsonl.gz")
    merged, whole = read_run("all.jsonl.gz"), read_run(night.run(when_offset, ops=OPS))
    assert merged.is_complete
    assert (merged.outcomes, merged.selection, merged.plan_digest) == (
        whole.outcomes,
        whole.selection,
        whole.plan_digest,
    )
    assert all(each.facts() == whole.outcomes[key].facts() for key, each in merged.outcomes.items())


def test_a_cell_keeps_its_shard_when_other_ops_come(night):
    alone = read_run(night.run(shard="2/3")).cells
    assert alone == [cell for cell in read_run(*shards(night, 2)).cells if cell.startswith("ceil/")]


def test_a_missing_shard_shows_as_missing_and_retires_nothing(night):
    first, second, third = shards(night, 1, 2, 3)
    night.update(first, second, third)
    assert "missing shards: 2/3" in night.command("merge", first, third, "--out", "part.jsonl")
    assert read_run("part.jsonl").missing_cells == read_run(second).cells
    assert "missing shards: 2/3" in night.check("part.jsonl", code=2)
    night.command("merge", "part.jsonl", "--out", "again.jsonl")
    assert not read_run("again.jsonl").is_complete
    night.command(
        "merge",
        *(night.run(ops=OPS, shard=f"{index}/3") for index in (1, 3)),
        "--out",
        "healthy.jsonl",
    )
    assert night.update("healthy.jsonl").endswith("no change\n")


def test_only_the_merged_run_can_have_an_unexpected_pass(night):
    night.update(*shards(night, 1, 2, 3))
    healthy = [night.run(ops=OPS, shard=f"{index}/3") for index in (1, 2, 3)]

    assert "1 listed bug did not show in this shard" in night.check(*healthy)

    night.command("merge", *healthy, "--out", "all.jsonl")
    assert "UNEXPECTED PASS" in night.check("all.jsonl", code=1)


def test_a_killed_shard_keeps_what_it_has(night):
    paths = shards(night, 1, 2, 3)
    paths[0].write_bytes(paths[0].read_bytes()[:4000])
    assert "shard 1/3 is unfinished" in night.command("merge", *paths, "--out", "all.jsonl")
    merged = read_run("all.jsonl")
    assert not merged.is_complete
    assert len(merged.outcomes) == sum(len(read_run(path).outcomes) for path in paths)


def test_platforms_and_seeds_are_never_mixed(night):
    one, other, seeded = (
        *shards(night, 1),
        *shards(night, 2, platform=mac(build="25B1")),
        *shards(night, 2, seed=5),
    )
    assert "build 25A354 and 25B1" in night.command(
        "merge", one, other, "--out", "all.jsonl", code=4
    )
    assert "seed None and 5" in night.command("merge", one, seeded, "--out", "all.jsonl", code=4)
    assert not (night.folder / "all.jsonl").exists()
    night.command("merge", one, other, seeded, "--into", "runs")
    assert sorted(path.name.partition("-")[0] for path in (night.folder / "runs").iterdir()) == [
        "fixed",
        "fixed",
        "seed",
    ]


def test_a_shard_is_neither_counted_twice_nor_overwritten(night):
    first, again, second = shards(night, 1, 1, 2)
    before = first.read_bytes()
    assert "both shard 1/3" in night.command("merge", first, again, "--out", "all.jsonl", code=4)
    assert "would overwrite" in night.command("merge", first, second, "--out", first, code=4)
    assert "would overwrite" in night.command("merge", second, "--out", first, code=4)
    for _ in range(2):
        night.command("merge", first, second, "--out", f"{first}.gz")
    assert first.read_bytes() == before
