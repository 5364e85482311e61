"""Each case is one library before and after, with breaks and compatible changes side by side."""

import pytest


def test_go(told):
    old = """package shop
type Cart struct { Items, Gone int; hidden int }
type Store interface { Get(id int) Cart }
type Closed interface { seal() }
type Stack[T any] struct{}
func (s *Stack[T]) Push(item T) {}
func (c Cart) Total() (sum int, err error) { type Local int; return }
func (c Cart) Promoted() {}
func (c Cart) Copy() {}
func Moved(a, b int, each func(item interface{})) {}
func Retyped(a int) {}
func Removed() {}
func private() {}
const Limit = 1
"""
    new = """package shop
type base struct{}
type Cart struct { base; Items, Added int }
type Store interface { Get(key int) Cart; Put() }
type Closed interface { seal(); More() }
type Stack[E any] struct{}
func (s *Stack[E]) Push(item E) {}
func (c Cart) Total() (int, error) { return }
func (b base) Promoted() {}
func (c *Cart) Copy() {}
func Retyped(a string) {}
const Limit = 2
"""
    moved = "package shop\nfunc Moved(x int, y int, each func(any), more ...int) {}\n"
    private = {
        "internal/a/a.go": "package a\nfunc A() {}\n",
        "cmd/a.go": "package main\nfunc A() {}\n",
    }
    edits = {"cart.go": new, "moved.go": moved} | dict.fromkeys(private)
    assert told({"cart.go": old} | private, edits) == [
        "?shop.Limit changed its value from `1` to `2`",
        "shop.Cart.Copy is now bound to a pointer",
        "shop.Cart.Gone was removed",
        "shop.Removed was removed",
        "shop.Retyped changed the type of `a` from `int` to `string`",
        "shop.Store now makes its users supply or handle `Put`",
    ]


def test_java(told):
    folder = "src/main/java/com/example"
    old = """package com.example;
public class Cart {
  public static final int LIMIT = 1, GONE = 2;
  public void add(String item) {}
  public void add(String item, int count) {}
  public void add(Object item) {}
  public <T> java.util.List<T> all(final T first) { return null; }
  public void pulledUp() {}
  public void hidden() {}
  public int size() { return 0; }
  @Override public String toString() { return ""; }
  void own() {}
  public interface Listener { void on(); }
  public record Line(int count) {}
}"""
    new = """package com.example;
public class Cart extends Base {
  public static final int LIMIT = 1;
  public Cart(int size) {}
  public void add(@Nullable String name) {}
  public <E> List<E> all(E first) { return null; }
  private void hidden() {}
  public long size() { return 0; }
  public interface Listener { void on(); void off(); default void maybe() {} }
  public record Line(int count) {}
}"""
    base = "package com.example;\nclass Base { public void pulledUp() {} }"
    private = {f"{folder}/internal/A.java": "package com.example.internal;\npublic class A {}"}
    edits = {f"{folder}/Cart.java": new, f"{folder}/Base.java": base} | dict.fromkeys(private)
    said = told({f"{folder}/Cart.java": old} | private, edits)
    assert [line.replace("com.example.", "") for line in said] == [
        "?Cart.toString was removed",
        "Cart.GONE was removed",
        "Cart.Listener now makes its users supply or handle `off`",
        "Cart.add lost its overload (Object)",
        "Cart.add lost its overload (String, int)",
        "Cart.constructor has a new required parameter `size`",
        "Cart.hidden is no longer public",
        "Cart.size changed its result from `int` to `long`",
    ]


def test_java_shows_a_hidden_base_through_its_heir(told):
    files = {"A.java": "public class A extends B {}", "B.java": "class B { public void f() {} }"}
    assert told(files, {"B.java": "class B {}"}) == ["A.f was removed"]


def test_rust(told):
    old = """
pub mod cart;
mod inner;
pub use inner::{Shown as Renamed, deep::*};
pub fn moved<T>(item: &'a std::vec::Vec<T>) {}
pub fn narrowed() {}
pub fn widened(name: &str) {}
pub enum Rejection { Bad(u8) }
#[doc(hidden)]
pub fn secret() {}
#[cfg(test)]
pub mod tests { pub fn helper() {} }
cfg_feature! { pub fn wrapped(a: u8) {} }
#[macro_export]
macro_rules! shout { () => {} }
"""
    new = """
pub mod cart;
mod inner;
pub use self::inner::{moved, Shown as Renamed, deep::*};
pub(crate) fn narrowed() {}
rejection! { pub enum Rejection { Bad } }
pub fn widened(name: impl AsRef<str>) {}
cfg_feature! { pub fn wrapped(a: u16) {} }
"""
    files = {
        "Cargo.toml": '[package]\nname = "my-shop"',
        "src/lib.rs": old,
        "src/inner.rs": """pub struct Shown(pub u8, u8); pub fn unreached() {}
            pub mod deep { pub fn globbed() {} }
            impl crate::cart::Cart { pub fn far(&self) {} pub fn new() -> Cart {} }""",
        "src/cart/mod.rs": """#[derive(Clone, Debug)] pub struct Cart { pub size: u8 }
            pub enum Closed { A } #[non_exhaustive] pub enum Open { A }
            pub trait Store { fn get(&self); }""",
    }
    edits = {
        "src/lib.rs": new,
        "src/inner.rs": """pub struct Shown(u8, u8); pub mod deep {}
            pub fn moved<U>(item: &Vec<U>) {}
            impl crate::cart::Cart { pub fn new() -> Self {} }""",
        "src/cart/mod.rs": """#[derive(Debug)] pub struct Cart { pub size: u8 }
            pub enum Closed { A, B } #[non_exhaustive] pub enum Open { A, B }
            pub trait Store { fn get(&self); fn put(&self); fn maybe(&self) {} }""",
    }
    assert [line.replace("my_shop.", "") for line in told(files, edits)] == [
        "?widened changed the type of `name` from `&str` to `impl AsRef<str>`",
        "Renamed.0 is no longer public",
        "cart.Cart no longer extends or implements `Clone`",
        "cart.Cart.far was removed",
        "cart.Closed now makes its users supply or handle `B`",
        "cart.Store now makes its users supply or handle `put`",
        "globbed was removed",
        "narrowed is no longer public",
        "shout! was removed",
        "wrapped changed the type of `a` from `u8` to `u16`",
    ]


def test_ruby(told):
    old = """module Shop
  LIMIT = 1
  class Cart
    attr_accessor :size
    def add(item, note: nil); end
    def grown(a); end
    def mixed; end
    def reopened; end
    def hidden; end
    def renamed(a); end
    def delegated; end
    def self.build; end
    class << self
      def kept; end
    end
    private
    def own; end
  end
  class Gone; end
  class Secret # :nodoc:
    def f; end
  end
end
"""
    new = """module Shop
  module Mixin
    def mixed; end
  end
  class Cart
    include Mixin
    attr_reader :size
    def_delegators :@items, :delegated
    def add(thing); end
    def grown(a, b = 1, c: 2, &block); end
    private def hidden; end
    def fresh(a); end
    alias renamed fresh
    def self.kept; end
  end
end
"""
    edits = {"lib/shop.rb": new, "lib/more.rb": "class Shop::Cart\n  def reopened; end\nend\n"}
    assert told({"lib/shop.rb": old}, edits) == [
        "?Shop.Cart.delegated was removed",
        "Shop.Cart.add lost its parameter `note`",
        "Shop.Cart.hidden is no longer public",
        "Shop.Cart.self.build was removed",
        "Shop.Cart.size= was removed",
        "Shop.Gone was removed",
        "Shop.LIMIT was removed",
    ]


def test_typescript(told):
    files = {
        "package.json": """{"name": "shop",
            "exports": {".": "./dist/index.js", "./x/*": "./dist/x/*.js"}}""",
        "src/index.ts": 'export * from "./cart.js"; export * as tax from "./tax";',
        "src/x/a.ts": "export default function (a: string) {}",
        "src/tax.ts": "export const rate = (a: number): number => a; export enum Kind { A, B }",
        "src/unreached.ts": "export function f() {}",
        "src/cart.ts": """
            export function moved(a: string) {}
            export function pick(a: string): void;
            export function pick(a: string, b: number): void;
            export function pick(...all: any[]) {}
            export interface Options<out T> { size?: number; gone: string }
            export class Cart { constructor(public id: string) {} private own() {} total() {} }
            /** @internal */
            export const secret = 1;""",
    }
    edits = {
        "src/x/a.ts": "export default function (a: number) {}",
        "src/tax.ts": "export const rate = (a: number, b: number) => a; export enum Kind { A }",
        "src/unreached.ts": None,
        "src/new.ts": "export function other(b: string, more?: number) {}",
        "src/cart.ts": """
            export { other as moved } from "./new";
            export function pick(a: string): void;
            export function pick(...all: any[]) {}
            export interface Options<out T> { size: number }
            class Base { total() {} }
            export class Cart extends Base { constructor(id: string) {} }""",
    }
    assert told(files, edits) == [
        "?shop.Options now makes its users supply or handle `size`",
        "shop.Cart.id was removed",
        "shop.Options.gone was removed",
        "shop.pick lost its overload (string, number)",
        "shop.tax.Kind.B was removed",
        "shop.tax.rate has a new required parameter `b`",
        "shop/x/a.default changed the type of `a` from `string` to `number`",
    ]


def test_commonjs(told):
    start = "var app = exports = module.exports = {};\n"
    files = {
        "package.json": '{"name": "web"}',
        "index.js": "module.exports = require('./lib/web');",
        "lib/web.js": """var proto = require('./app');
            exports = module.exports = create; function create() {}
            exports.app = proto; exports.View = require('./view');""",
        "lib/app.js": f"""{start}app.set = app.put = function (a) {{}}; app.use = function (a) {{}};
            app.get = function (a) {{}}; app.on = function () {{}}; app._own = function () {{}};""",
        "lib/view.js": """module.exports = View; function View() {}
            View.prototype.draw = function () {};""",
        "lib/unreached.js": "exports.f = function () {};",
    }
    edits = {
        "lib/app.js": f"""{start}app.set = function (a) {{}};
            app.use = function (a, b) {{ b.run() }};
            app.on = function (more) {{ listen(more) }};
            app.get = function (a, options) {{ options = options || {{}} }};""",
        "lib/view.js": "module.exports = View; function View() {}",
        "lib/unreached.js": "",
    }
    assert told(files, edits) == [
        "web.View.draw was removed",
        "web.app.put was removed",
        "web.app.use has a new required parameter `b`",
    ]


def test_a_dropped_entry_point_is_a_break(told):
    files = {"a.js": "export const a = 1", "b.js": "export const b = 1"}
    files["package.json"] = '{"name": "p", "exports": {".": "./a.js", "./b": "./b.js"}}'
    assert told(files, {"package.json": '{"name": "p", "exports": "./a.js"}'}) == [
        "p/b was removed"
    ]


def test_every_export_counts_where_there_is_no_entry_point(told):
    files = {"src/a.js": "function f() {} function g() {} module.exports = { f, g }"}
    edits = {"src/a.js": "export function f() {}"}
    assert told(files, edits) == ["src/a.g was removed"]


def test_what_is_not_published_has_no_api(told):
    manifests = {"package.json": '{"private": true}', "Cargo.toml": "[package]\npublish = false"}
    sources = {"index.js": "export const a = 1", "src/lib.rs": "pub fn f() {}"}
    assert told(manifests | sources, dict.fromkeys(sources, "")) == []


SOURCES = {
    "a.py": "def f(): ...\n",
    "a.js": "export function f() {}\n",
    "a.ts": "export function f() {}\n",
    "a.go": "package a\nfunc F() {}\n",
    "lib.rs": "pub fn f() {}\n",
    "A.java": "public class A { public void f() {} }\n",
    "a.rb": "class A\n  def f(); end\nend\n",
}


@pytest.mark.parametrize("path", SOURCES)
def test_a_file_that_does_not_parse_is_neither_a_pass_nor_a_removal(compare, path):
    whole, broken = {path: SOURCES[path]}, {path: SOURCES[path].replace("()", "((")}
    for report in (compare(whole, broken), compare(broken, whole)):
        assert report.differences == ()
        assert [each.path for each in report.unread] == [path]


def test_the_settings_hold_in_every_language(compare):
    gone = dict.fromkeys(SOURCES)
    assert {each.old.path for each in compare(SOURCES, gone).differences} == set(SOURCES)
    assert compare(SOURCES, gone, private=["*"]).differences == ()
    assert [e.old.path for e in compare(SOURCES, gone, public=["*.go"]).differences] == ["a.go"]
