"""A scripted `/embeddings` server on loopback, and a way to bind it."""

import json
import random
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from atlas_miners.search.query import words_of

_SYNONYMS = {"automobile": "car"}


def bag_of_words(text, seed=""):
    """A tiny model of meaning: a random direction for each word, shared by its synonyms."""
    vector = [0.0] * 64
    for word in words_of(text):
        chance = random.Random(seed + _SYNONYMS.get(word, word))
        vector = [value + chance.uniform(-1, 1) for value in vector]
    return vector


class Server(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.model = bag_of_words
        self.script = []
        """Replies to give before the model answers again: a status, headers and a body."""
        self.texts = []
        self.requests = []

    def bind(self, repository, **settings):
        role = {"provider": "openai-compatible", "model": "tiny", "base_url": self.url, **settings}
        repository.write({".git/atlas/models.yaml": json.dumps({"roles": {"embedder": role}})})

    def answer(self, texts):
        self.texts += texts
        data = [{"index": n, "embedding": self.model(text)} for n, text in enumerate(texts)]
        return 200, {}, json.dumps({"data": data[::-1]})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked, server = (
            json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
            self.server,
        )
        server.requests.append((self.path, self.headers["Authorization"], asked["model"]))
        reply = server.script.pop(0) if server.script else server.answer(asked["input"])
        status, headers, body = reply
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
