from atlas_miners.index import query
from atlas_miners.repo_map import MIN_TOKENS, draw_map
from atlas_miners.repo_map.folders import folders_line
from atlas_miners.repo_map.tokens import line_tokens

SHOP = {
    "shop/cart.py": "class Cart:\n    def total(self):\n        return 0\n",
    "shop/aardvark.py": "def unused():\n    pass\n\ndef refund_voucher():\n    pass\n",
    "shop/日本語\n.py": "def 名前(ä, ö):\n    pass\n",
    "tests/test_cart.py": "def test_cart():\n    pass\n",
    **{
        f"shop/{name}.py": f"from shop.cart import Cart\ndef {name}():\n    Cart().total()\n"
        for name in ("pay", "ship", "bill")
    },
}


def drawn(repository, *requests):
    def ask(index):
        return [draw_map(index, *request) for request in requests]

    return query(repository.repo, repository.config, ask)


def test_what_is_used_leads_and_a_query_recentres_the_map(repository):
    repository.write(SHOP)
    whole, asked, missed = drawn(repository, (2000,), (2000, 'voucher"*'), (2000, "xylophone"))
    assert "shop/cart.py\n 1 class Cart\n  2 def total(self)\n" in whole.text
    assert (whole.files[0].path, whole.files[-1].path) == ("shop/cart.py", "tests/test_cart.py")
    assert "\nshop/日本語\\n.py\n" in whole.text
    assert (asked.matched, asked.files[0].path) == (True, "shop/aardvark.py")
    assert (missed.matched, missed.text) == (False, whole.text)


def test_commonjs_code_leads_its_declarations_and_no_line_is_shown_twice(repository):
    repository.write(
        {
            "pay.js": "function pay() {}\nmodule.exports = { pay }\n",
            "till.js": "const { pay } = require('./pay')\npay()\n",
            "a.d.ts": "export interface Paid { amount(): number }\n",
            "b.d.ts": "import { Paid } from './a'\nexport function f(paid: Paid): void\n",
        }
    )
    [found] = drawn(repository, (2000,))
    assert found.files[0].path == "pay.js"
    assert found.text.count("interface Paid") == 1


def test_no_budget_is_passed(repository):
    repository.write(SHOP)
    budgets = range(MIN_TOKENS, 200, 3)
    for budget, found in zip(budgets, drawn(repository, *zip(budgets)), strict=True):
        assert found.files
        assert found.tokens == sum(map(line_tokens, found.text.split("\n"))) <= budget


def test_a_method_stands_under_its_type_wherever_it_is_written(repository):
    source = "pub struct A;\npub struct B;\nimpl A {\n    pub fn new() {}\n}\n"
    repository.write({"a.rs": source})
    assert repository.atlas("map").out.endswith(
        "a.rs\n 1 pub struct A\n  4 pub fn new() {}\n 2 pub struct B\n"
    )


def test_a_repository_without_code_has_an_empty_map(repository):
    [found] = drawn(repository, (MIN_TOKENS, "anything"))
    assert (found.files, found.text) == ((), "Map of 0 of 0 definitions, by file and line")


def test_folders_that_only_lead_to_another_are_named_by_it():
    code = ["src/main/java/A.java", "src/main/java/B.java"]
    assert folders_line([*code, "docs/a.md"], code, 100) == [
        "Folders (files): docs/ 1, src/main/java/ 2"
    ]
