from atlasd.bench.recipes import guess_setup

LOCKED = [("pytest", "8.1"), ("a-b", "1.0"), ("split", "1"), ("split", "2"), ("windows", "3")]


def test_a_guessed_set_up_takes_the_versions_that_were_locked_then(tmp_path):
    needs = """["A_b>=1", "split", "windows; os_name == 'nt'"]"""
    (tmp_path / "pyproject.toml").write_text(f"[project]\ndependencies = {needs}\n")
    lock = "".join(f'[[package]]\nname = "{name}"\nversion = "{at}"\n' for name, at in LOCKED)
    (tmp_path / "uv.lock").write_text(lock)
    expected = "pip install pytest pytest==8.1 a-b==1.0 -e '.[test,tests,testing]'"
    assert guess_setup(tmp_path, "python") == expected

    (tmp_path / "package-lock.json").touch()
    assert guess_setup(tmp_path, "javascript") == "npm ci"
