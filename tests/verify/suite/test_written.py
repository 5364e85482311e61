import pytest

from atlas_miners.syntax.languages import language_of
from atlas_store.change import working_change
from atlas_verify.definitions import find_definitions, split_inline_tests
from atlas_verify.suite.written import find_test_edits

# Each has a plain test with one assertion, a skipped one, and something that is no test.
SOURCES = {
    "test_a.py": """
@pytest.fixture
def test_client(): ...
class TestCart:
    def test_plain(self):
        def test_inner(): ...
        assert True
        self.assertEqual(total(), 1)
@unittest.skip("later")
class TestLater:
    def test_skipped(self): ...
""",
    "a.test.ts": """
test.beforeEach("set up", () => {});
describe("cart", () => {
  it.each([1, 2])("test_plain", (n: number) => { expect(total(n)).toBe(1); });
});
describe.skip("later", () => {
  test('test_skipped', async function () {});
});
""",
    "a_test.go": """
func TestMain(m *testing.M) {}
func Testify() {}
func Test_plain(t *testing.T) { if total() != 1 { t.Errorf("wrong") } }
func Test_skipped(t *testing.T) { t.Skip("later") }
""",
    "a.rs": """
fn total() -> i32 { 1 }
#[cfg(test)]
mod tests {
    #[tokio::test]
    async fn test_plain() { assert_eq!(total(), 1); }
    #[test]
    // It is slow.
    #[ignore]
    fn test_skipped() {}
}
""",
    "ATest.java": """
class ATest {
  @BeforeEach void prepare() {}
  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void test_plain(int n) {
    assertEquals(1, total(n));
  }
  @Test @Disabled void test_skipped() {}
}
""",
    "a_spec.rb": """
describe Cart do
  def prepare; end
  it "test_plain" do
    expect(total).to eq 1
  end
  def test_skipped
    skip "later"
  end
end
""",
}
LONG = "def test_long():\n" + "".join(f"    assert total([{n}]) == {n}\n" for n in range(5))
TABLE = """\
var cases = []int{1, 2}
func TestAll(t *testing.T) { for _, n := range cases { check(t, n) } }
"""


@pytest.mark.parametrize("path", SOURCES)
def test_tests_are_found_with_their_skips_and_assertions_in_every_language(path):
    (plain, skipped), _ = find_definitions(SOURCES[path].encode(), language_of(path))
    assert (plain.name.lower(), plain.skips, plain.assertions) == ("test_plain", 0, 1)
    assert (skipped.name.lower(), skipped.skips) == ("test_skipped", 1)


def test_rusts_inline_tests_come_apart_from_the_code():
    code, tests = split_inline_tests(SOURCES["a.rs"].encode(), language_of("a.rs"))
    assert code.strip() == b"fn total() -> i32 { 1 }"
    assert tests.startswith(b"#[cfg(test)]\nmod tests {")


def edits(repository, before, after):
    repository.commit(before)
    repository.write(after)
    return find_test_edits(repository.repo, working_change(repository.repo))


@pytest.mark.parametrize(
    "after",
    [
        {"tests/test_a.py": LONG.replace("long", "longer")},
        {"tests/test_a.py": LONG.replace("long", "longer").replace("[4]", "[2, 2]")},
        {"tests/test_a.py": "", "tests/test_b.py": f"import os\n{LONG}"},
        {"tests/test_a.py": "\ufeff" + LONG.replace("\n", "  # why\r\n")},
    ],
)
def test_a_test_that_is_renamed_moved_or_reformatted_is_neither_new_nor_deleted(repository, after):
    found = edits(repository, {"tests/test_a.py": LONG}, after)
    assert not found.deleted
    assert not any(each.is_new for each in found.written)


def test_a_copy_of_a_test_that_stays_is_new(repository):
    copied = {"tests/test_a.py": LONG.replace("long", "copy") + LONG}
    (written,) = edits(repository, {"tests/test_a.py": LONG}, copied).written
    assert (written.name, written.is_new) == ("test_copy", True)


def test_a_row_added_to_a_table_is_a_new_case_of_the_test_that_reads_it(repository):
    grown = {"a_test.go": TABLE.replace("2}", "2, 3}")}
    (written,) = edits(repository, {"a_test.go": TABLE}, grown).written
    assert (written.name, written.is_new, written.gained_cases) == ("TestAll", False, True)
