"""Two hundred clients at once, many of them badly behaved. Every reply is checked."""
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from support.service import Server, as_line, fetch, symbolize, wait_until

CLIENT_COUNT = 200


class Module(NamedTuple):
    path: Path
    build_id: str
    answers: dict[int, bytes]  # the lines of `symd lookup --json`, by address


class Client:
    def __init__(self, server: Server, modules: list[Module], seed: int) -> None:
        self.server, self.modules, self.random = server, modules, random.Random(seed)

    def question(self, most: int = 40, by_id: bool = False) -> tuple[bytes, bytes]:
        """A request, and the very bytes of its reply."""
        module = self.random.choice(self.modules)
        addresses = self.random.choices(list(module.answers), k=self.random.randint(1, most))
        number = self.random.randrange(10**9)
        name: str | Path = module.build_id if by_id else module.path
        results = b",".join(module.answers[address] for address in addresses)
        return (as_line(symbolize(name, addresses, id=number)),
                b'{"id":%d,"results":[%s]}\n' % (number, results))

    def pipeline(self) -> None:
        questions = [self.question(self.random.choice([1, 40, 40, 1500])) for _ in range(3)]
        with self.server.connect() as connection:
            connection.socket.sendall(b"".join(request for request, _ in questions))
            for _, reply in questions:
                assert connection.lines.readline() == reply

    def post(self) -> None:
        request, reply = self.question(by_id=True)
        assert fetch(self.server.port, "/v1/batch", request)[1] == reply

    def stall(self) -> None:
        request, reply = self.question()
        with self.server.connect() as connection:
            connection.socket.sendall(request[:20])
            time.sleep(self.random.uniform(0, 1.2))
            connection.socket.sendall(request[20:])
            assert connection.lines.readline() == reply

    def never_read(self) -> None:
        with self.server.connect() as connection:
            connection.socket.sendall(self.question(5000)[0])
            time.sleep(self.random.uniform(0, 1.2))

    def disconnect(self) -> None:
        request = self.question(1500)[0]
        with self.server.connect() as connection:
            connection.socket.sendall(request[:self.random.choice([30, len(request)])])

    def send_rubbish(self) -> None:
        request, reply = self.question()
        rubbish = self.random.choice([b"?" + self.random.randbytes(200), request[:-9]])
        with self.server.connect() as connection:
            connection.socket.sendall(rubbish.replace(b"\n", b"") + b"\n" + request)
            assert connection.reply()["error"]["code"] == "bad_request"
            assert connection.lines.readline() == reply

    def run(self, deadline: float) -> Counter[str]:
        habits = [self.pipeline, self.pipeline, self.post, self.stall, self.never_read,
                  self.disconnect, self.send_rubbish]
        visits: Counter[str] = Counter()
        while not visits or time.monotonic() < deadline:
            habit = self.random.choice(habits)
            habit()
            visits[habit.__name__] += 1
        return visits


def run_crowd(server: Server, modules: list[Module], seconds: float, seed: int) -> Counter[str]:
    """Counts the visits of each kind. It returns when the server has seen everyone leave."""
    deadline = time.monotonic() + seconds
    clients = [Client(server, modules, seed * CLIENT_COUNT + i) for i in range(CLIENT_COUNT)]
    with ThreadPoolExecutor(CLIENT_COUNT) as pool:
        tallies = list(pool.map(Client.run, clients, [deadline] * CLIENT_COUNT))
    wait_until(lambda: bool(server.stats()["clients"] == 1))
    return sum(tallies, Counter[str]())
