from atlas_miners.graph import Scope, find_unreferenced
from atlas_miners.index import query

PYTHON = """\
def _dead(): pass
def offered(): pass
def in_a_template(): pass
def main(): pass
def pytest_configure(): pass
@app.route("/")
def page(): pass
class Walker(Visitor):
    def visit_Name(self): pass
    def __len__(self): pass
"""
GO = """\
package a
// stale is documented, which is no use of stale.
func stale() {}
type T struct{}
func (t T) MarshalJSON() {}
func init() {}
"""
RUST = """\
struct Own;
impl Own {
    fn idle(&self) {}
}
impl Future for Own {
    fn poll(&self) {}
}
#[allow(dead_code)]
fn kept() {}
mod tests {
    fn support() {}
}
"""


def unreferenced(repository, *paths):
    found = query(
        repository.repo, repository.config, lambda index: find_unreferenced(index, Scope(paths))
    )
    return {each.symbol: each.caveat for each in found}


def test_dead_names_are_told_from_entry_points(repository):
    repository.write(
        {
            "shop.py": "\ufeff" + PYTHON.replace("\n", "\r\n"),
            "tests/test_shop.py": "from shop import Walker\nimport js\ndef test_it(): pass\n",
            "page.html": "{{ in_a_template() }}",
            "settings.py": "DEBUG = True\n",
            "examples/show.py": "def _shown(): pass\n",
            "a.go": GO,
            "a.rs": RUST,
            "a.ts": "export function _given() {}\nfunction hidden() {}\n",
            "b.ts": "import './a';\n",
        }
    )
    assert unreferenced(repository) == {
        "_dead": None,
        "stale": None,
        "Own.idle": None,
        "hidden": None,
        "offered": "public",
        "_given": "public",
        "page": "decorated",
        "Walker.visit_Name": "callback",
        "T.MarshalJSON": "callback",
        "Own.poll": "callback",
        "DEBUG": "unimported",
    }
    assert unreferenced(repository, "examples") == {"_shown": None}
    shown = repository.atlas("graph", "--unreferenced", "shop.py").out
    assert "Private:\n  shop.py:1  function  _dead\n" in shown
    assert "1  decorated" in shown
