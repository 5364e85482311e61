"""The daemon's life: take the lock, listen, run the workers, and leave with the repository."""

import json
import logging
import os
import signal
import socketserver
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from atlas_store.config import load_config
from atlas_store.errors import AtlasError
from atlas_store.files import write_atomically
from atlas_store.locks import Lock
from atlas_store.repo import Repo
from atlasd import __version__
from atlasd.daemon.address import (
    address_path,
    lock_path,
    log_path,
    own_address,
    read_address,
)
from atlasd.daemon.queries import QUERIES
from atlasd.daemon.schedule import running_on_schedule
from atlasd.daemon.settings import DaemonSettings
from atlasd.daemon.submissions import Submissions
from atlasd.daemon.syncing import Syncer
from atlasd.daemon.transport import Message, receive, send

log = logging.getLogger(__name__)

MAX_LOG_BYTES = 1_000_000
_HEALTH_SECONDS = 1.0
_REQUEST_SECONDS = 10
# A status query holds the lock for an instant, which must not look like another daemon.
_LOCK_SECONDS = 0.5
# Not $TMPDIR: a socket's whole path must fit in about 100 bytes.
_SOCKET_PARENT = "/tmp"

Answer = Callable[..., Any]


def serve(repo: Repo) -> bool:
    """Be the repository's daemon until stopped. Returns False at once if it has one already."""
    repo = _main_worktree(repo)
    settings = DaemonSettings(**load_config(repo)["daemon"])
    lock = Lock(lock_path(repo))
    if not lock.acquire(_LOCK_SECONDS):
        return False
    started_at = time.time()
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        stack.callback(lock.release)
        _forget_predecessor(repo)
        _start_logging(repo)
        os.chdir("/")  # Or the daemon would keep the repository's disk from being unmounted.
        syncer = stack.enter_context(Syncer(repo, settings))
        submissions = stack.enter_context(Submissions(repo))
        stack.enter_context(running_on_schedule(repo))
        answers: dict[str, Answer] = {
            **QUERIES,
            "sync": syncer.hint,
            "submit": submissions.add,
            "stop": lambda: os.kill(os.getpid(), signal.SIGTERM),
            "status": lambda: {
                "pid": os.getpid(),
                "version": __version__,
                "started_at": started_at,
                "watching": syncer.modes(),
            },
        }
        server = stack.enter_context(_listening(repo, answers))
        log.info("atlas %s is serving %s as pid %d", __version__, repo.root, os.getpid())
        while (reason := _reason_to_leave(repo, lock, server.path)) is None:
            server.handle_request()
        log.info("leaving: %s", reason)
    log.info("stopped")
    return True


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 64
    timeout = _HEALTH_SECONDS

    def __init__(self, path: Path, answers: dict[str, Answer]) -> None:
        super().__init__(str(path), socketserver.BaseRequestHandler)
        self.path = path
        self._answers = answers

    def finish_request(self, request: Any, client_address: Any) -> None:
        with suppress(OSError):
            request.settimeout(_REQUEST_SECONDS)
            send(request, self._reply(receive(request)))

    def _reply(self, message: Message) -> Message:
        try:
            return {"answer": self._answers[message["ask"]](**message.get("arguments", {}))}
        except AtlasError as error:
            return {"cause": error.cause, "fix": error.fix}
        except Exception as error:
            log.exception("could not answer %r", message.get("ask"))
            return {"cause": f"The daemon failed: {error!r}", "fix": "See `atlas daemon logs`."}


@contextmanager
def _listening(repo: Repo, answers: dict[str, Answer]) -> Iterator[_Server]:
    """Listen in a new folder that only the user can enter, and publish its address."""
    with (
        tempfile.TemporaryDirectory(prefix="atlas-daemon-", dir=_SOCKET_PARENT) as folder,
        _Server(Path(folder, "socket"), answers) as server,
    ):
        address = own_address(repo, server.path)
        write_atomically(address_path(repo), json.dumps(address._asdict()).encode())
        yield server


def _reason_to_leave(repo: Repo, lock: Lock, socket: Path) -> str | None:
    if not (repo.root / ".git").exists() or not (repo.common_dir / "HEAD").exists():
        return "the repository is gone"
    if not lock.held:
        return "the lock file was deleted, so another daemon could start"
    try:
        os.utime(socket)  # Cleaners of /tmp spare what is in use.
    except FileNotFoundError:
        return "the socket was deleted"
    _trim_log(repo)
    return None


def _main_worktree(repo: Repo) -> Repo:
    """Linked worktrees come and go, so the daemon settles in the main one if there is one."""
    if repo.common_dir.name == ".git":
        with suppress(AtlasError):
            return Repo.discover(repo.common_dir.parent)
    return repo


def _forget_predecessor(repo: Repo) -> None:
    address = read_address(repo)
    address_path(repo).unlink(missing_ok=True)
    if address:
        with suppress(OSError):
            os.unlink(address.socket)
            os.rmdir(os.path.dirname(address.socket))


def _start_logging(repo: Repo) -> None:
    file = logging.FileHandler(log_path(repo), encoding="utf-8", errors="backslashreplace")
    handlers: list[logging.Handler] = [file]
    # In the background, stderr is that file already.
    if not os.path.samestat(os.fstat(sys.stderr.fileno()), log_path(repo).stat()):
        handlers.append(logging.StreamHandler())
    logging.basicConfig(
        format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S", handlers=handlers
    )
    logging.getLogger("atlasd").setLevel(logging.INFO)


def _trim_log(repo: Repo) -> None:
    """Keep the newer half of a long log, in place: stderr holds the same file open."""
    with suppress(OSError):
        if (path := log_path(repo)).stat().st_size > MAX_LOG_BYTES:
            path.write_bytes(path.read_bytes()[-MAX_LOG_BYTES // 2 :].partition(b"\n")[2])
