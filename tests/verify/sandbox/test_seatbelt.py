"""The macOS profile as text. Whether macOS enforces it is for `test_box.py` on a Mac."""

from pathlib import Path

from atlas_verify.sandbox import Grants
from atlas_verify.sandbox.seatbelt import seatbelt_options
from atlas_verify.sandbox.view import machine_view, protect
from tests.builder import Repository


def test_paths_are_parameters_and_the_deepest_rule_comes_last(tmp_path):
    repository = Repository.create(tmp_path / 'odd") (allow default')
    repo = repository.repo
    view = machine_view(repo, [], {}, layers=False)
    protect(view, repo, [])
    *parameters, _, profile = seatbelt_options(view, Grants.of(repository.config, repo.root))
    names = {Path(path): name for name, path in (p.split("=", 1) for p in parameters[1::2])}
    read_only = profile.index(f'(deny file-write* (subpath (param "{names[repo.root]}")))')
    hidden = f'(deny file-read* file-write* (subpath (param "{names[repo.state_dir]}")))'
    assert read_only < profile.index(hidden)
    assert "odd" not in profile
    assert "(deny network-outbound)" in profile
