"""A codemod's file: ast-grep rules in YAML, one document each, with the rest under `metadata`."""

import codecs
import hashlib
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import LiteralScalarString

from atlas_miners.codemods.codemod import Codemod, Example, Rule
from atlas_miners.codemods.imports import is_import
from atlas_miners.syntax.languages import LANGUAGES
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlas_store.resources import read_schema

VERSION = 1
FOLDER = "codemods"
MAX_FILE_BYTES = 1_000_000
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_MATCHING_KEYS = ("rule", "constraints", "transform", "utils")
_LANGUAGES = [language.name for language in LANGUAGES]
_HEADER = (
    "# Run it with `atlas do {name}`. After an edit, it passes the gate again before it runs.\n"
)


def path_of(repo: Repo, name: str) -> Path:
    """Where the codemod of a name is, or will be."""
    if not _NAME.fullmatch(name):
        raise UsageError(
            f"{name!r} cannot be the name of a codemod.",
            "Use up to 64 letters, digits, `-` and `_`, as in `plain-asserts`.",
        )
    return repo.project_path(FOLDER, f"{name}.yaml")


def names_in(repo: Repo) -> list[str]:
    """The codemods that have a file in this worktree."""
    files = repo.project_path(FOLDER).glob("*.yaml")
    return sorted(file.stem for file in files if _NAME.fullmatch(file.stem) and file.is_file())


def digest_of(content: bytes) -> str:
    """What a verdict is tied to. A checkout with other line ends has the same one."""
    plain = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return hashlib.sha256(plain).hexdigest()


def dumped(codemod: Codemod) -> bytes:
    """The content of a codemod's file."""
    documents = [_document(codemod, number) for number in range(len(codemod.rules))]
    first = codemod.rules[0].language
    metadata = {
        "version": VERSION,
        "imports": codemod.imports,
        "examples": [_example_fields(each, first) for each in codemod.examples],
        "counter_examples": [_example_fields(each, first) for each in codemod.counter_examples],
    }
    documents[0]["metadata"] = {key: value for key, value in metadata.items() if value}
    writer, out = YAML(), io.StringIO()
    writer.width = 4096
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.dump_all(map(_readable, documents), out)
    return (_HEADER.format(name=codemod.name) + out.getvalue()).encode()


def loaded(name: str, content: bytes, source: str, *, is_known: bool = False) -> Codemod:
    """The codemod in a file. One that `is_known` has passed the gate, and is not checked again."""
    if len(content) > MAX_FILE_BYTES:
        raise UsageError(f"{source} is over {MAX_FILE_BYTES:,} bytes.", "Keep fewer examples.")
    try:
        documents = [each for each in YAML(typ="safe").load_all(content) if each is not None]
    except (YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise UsageError(
            f"{source}{f':{mark.line + 1}' if mark else ''} is not valid YAML: {problem}",
            "Save it as UTF-8, indent with spaces, and quote values that hold `: ` or ` #`.",
        ) from None
    if not is_known:
        documents = _checked(documents, source)
    rules = tuple(_rule(document, source) for document in documents)
    metadata = documents[0].get("metadata", {})
    imports = metadata.get("imports", {})
    for statement in imports.values():
        if not is_import(statement) or ";" in statement.rstrip(";"):
            raise UsageError(f"{source}: `{statement}` is not one import.", "Mend `imports`.")

    def examples(key: str) -> tuple[Example, ...]:
        return tuple(_example(each, rules[0].language, source) for each in metadata.get(key, ()))

    message = documents[0].get("message", "")
    return Codemod(
        name, message, rules, examples("examples"), examples("counter_examples"), imports
    )


def _checked(documents: Sequence[Any], source: str) -> list[Any]:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    from atlas_store.config.validation import is_later_version, plain

    fix = "Mend the file, or compile it anew with `atlas compile --from-worktree`."
    if not documents:
        raise UsageError(f"{source} holds no rule.", fix)
    validator = Draft202012Validator(read_schema("codemod.schema.json"))
    values = [plain(document, source) for document in documents]
    for errors in filter(None, (list(validator.iter_errors(each)) for each in values)):
        of_version = [each for each in errors if each.json_path == "$.metadata.version"]
        error = best_match(of_version or errors)
        key = ".".join(map(str, error.absolute_path))
        if key == "metadata.version" and is_later_version(error):
            cause = f"{source} has format {error.instance}, and this Atlas knows {VERSION}."
            raise UsageError(cause, "Upgrade Atlas.")
        raise UsageError(f"{source}: {key or 'the rule'} is wrong: {error.message[:200]}.", fix)
    return values


def _language(name: str, source: str) -> str:
    if name.lower() not in _LANGUAGES:
        cause = f"{source}: Atlas does not read the language {name!r}."
        raise UsageError(cause, f"Use one of: {', '.join(_LANGUAGES)}.")
    return name.lower()


def _rule(document: Mapping[str, Any], source: str) -> Rule:
    config = {key: document[key] for key in _MATCHING_KEYS if document.get(key) is not None}
    fix = document["fix"]
    template = fix if isinstance(fix, str) else fix["template"]
    language = _language(document["language"], source)
    return Rule(language, config, template.strip("\n"), not isinstance(fix, str))


def _example(fields: Mapping[str, str], language: str, source: str) -> Example:
    language = _language(fields.get("language") or language, source)
    return Example(language, fields["before"], fields.get("after"), fields.get("from") or "")


def _document(codemod: Codemod, number: int) -> dict[str, Any]:
    rule = codemod.rules[number]
    expanded = {"template": rule.fix, "expandEnd": {"regex": "^;$"}}
    return {
        "id": f"{codemod.name}-{number + 1}" if number else codemod.name,
        "language": rule.language,
        "message": codemod.message,
        **rule.config,
        "fix": expanded if rule.drops_semicolon else rule.fix,
    }


def _example_fields(example: Example, language: str) -> dict[str, str]:
    fields = {
        "from": example.place or None,
        "language": None if example.language == language else example.language,
        "before": example.before,
        "after": example.after,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _readable(value: Any) -> Any:
    """A copy with code as blocks, and nothing shared, which YAML would write as an alias."""
    if isinstance(value, Mapping):
        return {key: _readable(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_readable(each) for each in value]
    is_block = isinstance(value, str) and "\n" in value and value.strip()
    is_plain = is_block and re.sub(r"[\n\t]", "", value).isprintable()
    return LiteralScalarString(value) if is_plain else value
