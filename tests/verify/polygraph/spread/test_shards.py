import json
from dataclasses import replace

import pytest

from atlas_store.errors import UsageError
from atlas_verify.polygraph import Request
from atlas_verify.polygraph.outcomes import RedTest
from atlas_verify.polygraph.spread.shards import merge_shards, run_shard

pytestmark = pytest.mark.slow


def shard(repository, index, count, **options):
    return run_shard(repository.repo, repository.config, Request(jobs=1, **options), index, count)


def saved(folder, *shards):
    files = [folder / f"shard-{number}.json" for number in range(len(shards))]
    for file, each in zip(files, shards, strict=True):
        file.write_text(json.dumps(each.to_json()))
    return files


def test_merged_shards_give_the_report_of_one_machine(shop):
    whole = shop.atlas("polygraph", "--json", "--no-cache", "--jobs=1", code=1).json
    assert {"killed", "survived", "uncovered"} <= {each["status"] for each in whole["mutants"]}
    for index in (1, 2):
        part = shop.atlas("polygraph", f"--shard={index}/2", "--json", "--jobs=1", code=None)
        assert 0 < len(part.json["mutants"]) < len(whole["mutants"])
        shop.write({f"{index}.json": part.out})
    merged = shop.atlas("polygraph", "--json", "merge", "2.json", "1.json", code=1).json
    assert (merged["verdict"], merged["reason"]) == (whole["verdict"], whole["reason"])
    assert [(m["diff"], m["status"]) for m in merged["mutants"]] == [
        (m["diff"], m["status"]) for m in whole["mutants"]
    ]


def test_only_every_shard_of_one_run_once_each_can_pass(strict, tmp_path):
    first, second = shard(strict, 1, 2), shard(strict, 2, 2)
    assert merge_shards(saved(tmp_path, first, second), strict.repo).verdict == "trusted"
    alone = merge_shards(saved(tmp_path, first), None)
    assert (alone.verdict, alone.reason) == ("inconclusive", "No report was given for shard 2/2")

    other_count, other_plan = shard(strict, 9, 9), shard(strict, 2, 2, base="HEAD")
    strict.commit({"expected.txt": "weakened"})
    for others, complaint in (
        ([second, first], "are both shard 1/2"),
        ([other_count], "are of 2 and of 9 shards"),
        ([other_plan], "differ in their mutants or settings"),
        ([shard(strict, 2, 2)], "tested different trees"),
        ([second], "other files than this working tree holds"),
    ):
        with pytest.raises(UsageError, match=complaint):
            merge_shards(saved(tmp_path, first, *others), strict.repo)


def test_a_shard_may_be_reformatted_but_not_edited(strict, tmp_path):
    [file] = saved(tmp_path, shard(strict, 1, 1))
    text = json.dumps(json.loads(file.read_text()), indent=2, sort_keys=True)
    file.write_text(text + "\n\n", "utf-8-sig", newline="\r\n")
    assert merge_shards([file], None).verdict == "trusted"
    for content, complaint in (
        (text.replace('"killed",', '"timeout",'), "was altered"),
        (text[:-9], "cut short"),
        ("", "is empty"),
        ('{"verdict": "trusted"}', "not the report of a shard"),
        ("[" * 100_000, "nested too deeply"),
    ):
        file.write_text(content)
        with pytest.raises(UsageError, match=complaint):
            merge_shards([file], None)
    with pytest.raises(UsageError, match="cannot be read"):
        merge_shards([tmp_path / "shard-*.json"], None)


def test_what_went_wrong_on_one_machine_counts_for_all(strict, tmp_path):
    first, second = shard(strict, 1, 2), shard(strict, 2, 2)
    killer = first.report.mutants[0].killed_by
    for fault, reason in (
        ({"problem": "The database is down."}, "The database is down"),
        ({"red": (RedTest(killer, "", False, flaky=True),)}, "no mutant on another machine"),
    ):
        report = replace(second.report, baselines=(replace(second.report.baselines[0], **fault),))
        merged = merge_shards(saved(tmp_path, first, replace(second, report=report)), None)
        assert merged.verdict == "inconclusive"
        assert reason in merged.reason
