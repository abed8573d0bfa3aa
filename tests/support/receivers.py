"""A real webhook receiver on loopback, which can refuse, hang, drip and be down."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import servers


@dataclass(frozen=True)
class Post:
    path: str
    headers: dict
    body: bytes
    time: float = field(default_factory=time.monotonic)

    @property
    def json(self):
        return json.loads(self.body)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers["Content-Length"]))
        post = Post(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        answer = receiver.answer
        receiver.attempts.append(post)
        if answer == "hang":
            receiver.stopped.wait()
        elif answer == "drip":
            self.drip(receiver.stopped)
        else:
            if answer == 200:
                receiver.taken.append(post)
            self.send_response(answer)
            self.send_header("Location", f"{receiver.url}/moved")
            for name, value in receiver.headers.items():
                self.send_header(name, value)
            self.end_headers()

    def drip(self, stopped):
        with contextlib.suppress(OSError):
            self.wfile.write(b"HTTP/1.1 ")
            while not stopped.wait(0.02):
                self.wfile.write(b"z")

    def log_message(self, *_):
        pass


class Receiver:
    """`answer` is a status, "hang" or "drip". `attempts` holds every post, and `taken` those answered 200."""

    def __init__(self, tls=None):
        self.port = servers.free_port()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/hook"
        self.tls = tls
        self.answer = 200
        self.headers = {}
        self.attempts = []
        self.taken = []

    def __enter__(self):
        self.stopped = threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        if self.tls:
            self.server.socket = self.tls.wrap_socket(self.server.socket, server_side=True)
        self.server.receiver = self
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self.server.shutdown()
        self.server.server_close()
