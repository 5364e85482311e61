import pytest

from atlas_verify.manifests import find_commands


@pytest.mark.parametrize(
    ("files", "purpose", "command"),
    [
        ({"pyproject.toml": "[tool.flake8]\nextend-exclude = []"}, "lint", "python -m flake8p"),
        ({".flake8": ""}, "lint", "python -m flake8 --extend-exclude=.venv,venv"),
        ({"mypy.ini": "[mypy]\nfiles = app\n"}, "type", "python -m mypy"),
        (
            {"setup.cfg": "[mypy]\n[options]\npackages = find:", "src/a.py": ""},
            "type",
            "python -m mypy src",
        ),
        (
            {"mypy.ini": "", "shop/__init__.py": "", "tests/__init__.py": ""},
            "type",
            "python -m mypy shop",
        ),
    ],
)
def test_a_tool_is_run_so_that_it_reads_the_projects_settings(repository, files, purpose, command):
    repository.write(files)
    assert find_commands(repository.root, "python")[purpose] == command
