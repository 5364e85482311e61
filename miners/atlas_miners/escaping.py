"""Putting a path or a signature into a document that is read line by line."""


def on_one_line(text: str) -> str:
    """The text with line breaks and all else that does not print spelled out, as in `\\n`."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
