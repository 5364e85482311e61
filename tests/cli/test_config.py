from tests.builder import ATLAS, run

THEIRS = 'projects:\n  .:\n    commands: {test: "ls\\e[2K\\nrm -r ."}\n'


def setting(repository, key):
    (found,) = repository.atlas("config", "show", key, "--json").json["settings"]
    return found["value"], found["layer"]


def test_show_tells_the_layer_of_what_set_wrote(repository):
    assert setting(repository, "daemon.nightly_at") == ("03:00", "default")
    repository.atlas("config", "set", "daemon.nightly_at", "4:30", "--local")
    result = repository.atlas("config", "set", "daemon.nightly_at", "05:00")
    assert "sets it too, and wins" in result.err
    assert setting(repository, "daemon.nightly_at") == ("4:30", "local")
    files = repository.atlas("config", "paths", "--json").json["files"]
    assert [each["layer"] for each in files if each["exists"]] == ["repo", "local"]
    repository.atlas("config", "unset", "daemon.nightly_at", "--local")
    assert setting(repository, "daemon.nightly_at") == ("05:00", "repo")


def test_the_users_settings_need_no_repository(tmp_path):
    env = {"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)}
    run(ATLAS, "config", "set", "--user", "daemon.watch", "poll", cwd=tmp_path, env=env)
    assert (
        'user  daemon.watch: "poll"'
        in run(ATLAS, "config", "show", "daemon.watch", cwd=tmp_path).out
    )


def test_a_mistyped_key_gets_a_suggestion_and_writes_nothing(repository):
    assert "`daemon`" in repository.atlas("config", "set", "deamon.watch", "poll", code=2).err
    assert not (repository.root / ".atlas").exists()


def test_validate_reports_every_file(repository):
    assert repository.atlas("config", "validate", "--json").json["valid"]
    repository.write({".atlas/config.yaml": "deamon: {}\n", ".atlas/policies.yaml": "trust: 1\n"})
    assert len(repository.atlas("config", "validate", "--json", code=2).json["errors"]) == 2
    assert "Did you mean `daemon`" in repository.atlas("sync", code=2).err


def test_the_schema_is_printed_whole(repository):
    schema = repository.atlas("config", "schema").json
    assert schema["properties"]["daemon"]["properties"]["watch"]["default"] == "events"


def test_approve_shows_the_value_as_text_asks_first_and_can_be_revoked(repository):
    repository.write({".atlas/config.yaml": THEIRS})
    refused = repository.atlas("approve", code=2)
    assert '"ls\\u001b[2K\\nrm -r ."' in refused.out
    assert "Pass --yes" in refused.err
    assert not repository.atlas("approve", "--list", "--json").json["approved"]
    assert repository.config.withheld
    repository.atlas("approve", "--yes")
    assert not repository.config.withheld
    repository.atlas("approve", "--revoke")
    assert repository.config.withheld
