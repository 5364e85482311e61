"""Reading a file that another process is still writing."""

from pathlib import Path


class Tail:
    """Gives each line of a growing file once. The file may not exist yet, or may be cut short."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset = 0

    def new_lines(self) -> list[str]:
        """The whole lines that were written since the last call."""
        if not self._path.exists():
            return []
        with self._path.open("rb") as file:
            file.seek(min(self._offset, self._path.stat().st_size))
            *lines, unfinished = file.read().split(b"\n")
            self._offset = file.tell() - len(unfinished)
        return [line.decode(errors="replace") for line in lines]
