"""Starting `symd serve`, and talking to it."""
import contextlib
import http.client
import json
import os
import re
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Optional, Sequence, Union

PATIENCE = 60

Json = dict[str, Any]
Word = Union[str, Path]


def wait_until(condition: Callable[[], object], pause: float = 0.01) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)


def symbolize(module: Word, addresses: Iterable[int], **members: object) -> Json:
    """A request. A Path is sent as a path, and a string as a build-id.

    It asks for details unless told otherwise, so that replies equal those of `symd lookup`.
    """
    return {"op": "symbolize", "details": True, "addresses": list(map(hex, addresses)),
            "module": {"path" if isinstance(module, Path) else "build_id": str(module)}, **members}


def stacks(mappings: Iterable[Json], lists: Iterable[Iterable[int]], **members: object) -> Json:
    return {"op": "stacks", "mappings": list(mappings),
            "stacks": [list(map(hex, addresses)) for addresses in lists], **members}


def mapping(module: Word, start: int, size: int, offset: int) -> Json:
    return {"path" if isinstance(module, Path) else "build_id": str(module),
            "start": hex(start), "end": hex(start + size), "offset": hex(offset)}


def expanded(reply: Json) -> list[list[Json]]:
    """The stacks of a reply, with frames and strings in place of their positions."""
    frames = [{**frame, **{key: reply["strings"][frame[key]] for key in ("function", "file")
                           if frame[key] is not None}} for frame in reply["frames"]]
    return [[frames[position] for position in stack] for stack in reply["stacks"]]


def spare_ports(count: int) -> list[int]:
    held = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in held]
    for each in held:
        each.close()
    return ports


def as_line(request: Json) -> bytes:
    return json.dumps(request).encode() + b"\n"


class Connection(contextlib.AbstractContextManager["Connection"]):
    def __init__(self, path: Word) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))
        self.socket.settimeout(PATIENCE)
        self.lines = self.socket.makefile("rb", 1 << 16)

    def __exit__(self, *_: object) -> None:
        self.lines.close()
        self.socket.close()

    def send(self, *requests: Json) -> None:
        self.socket.sendall(b"".join(map(as_line, requests)))

    def reply(self) -> Json:
        reply: Json = json.loads(self.lines.readline().decode())
        return reply

    def ask(self, request: Json) -> Json:
        self.send(request)
        return self.reply()


class Server:
    """A running server, with a socket in a folder whose path is short enough for one."""

    def __init__(self, command: Sequence[Word], env: dict[str, str], folder: Path) -> None:
        self.path = folder / "socket"
        self.log = folder / "log"
        self.was_killed = False
        with self.log.open("w") as log:
            port = [] if "--http" in command else ["--http", "0"]
            self.process = subprocess.Popen([*command, "--socket", self.path, *port], env=env,
                                            stderr=log)

    def wait_until_listening(self) -> None:
        wait_until(lambda: "http://" in self.log.read_text() or self.process.poll() is not None)
        place = re.search(r"listening on http://127\.0\.0\.1:(\d+)\n", self.log.read_text())
        assert place, self.log.read_text()
        self.port = int(place[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def connect(self) -> Connection:
        return Connection(self.path)

    def ask(self, request: Json) -> Json:
        with self.connect() as connection:
            return connection.ask(request)

    def stats(self) -> Json:
        stats: Json = self.ask({"op": "stats"})["stats"]
        return stats

    def kill(self) -> None:
        self.was_killed = True
        self.process.kill()
        self.process.wait()

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def resident_bytes(self) -> int:
        pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")


@contextlib.contextmanager
def serving(command: Sequence[Word], env: dict[str, str]) -> Iterator[Server]:
    """Runs `command`, which starts with symd and "serve". It must end well on SIGTERM."""
    with tempfile.TemporaryDirectory() as folder:
        server = Server(command, env, Path(folder))
        try:
            server.wait_until_listening()
            yield server
            server.process.terminate()
            assert server.process.wait(PATIENCE) == 0 or server.was_killed, server.log.read_text()
        finally:
            server.kill()


def fetch(port: int, path: str, body: Optional[bytes] = None, method: Optional[str] = None,
          headers: Optional[dict[str, str]] = None) -> tuple[http.client.HTTPResponse, bytes]:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, PATIENCE)) as connection:
        connection.request(method or ("GET" if body is None else "POST"), path, body, headers or {})
        response = connection.getresponse()
        return response, response.read()
