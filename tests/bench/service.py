"""The service: perf's srcline run, the socket's throughput and latency, and a minute's crowd."""
import os
import statistics
import subprocess
import time
from pathlib import Path

from bench.lookups import random_addresses
from bench.measure import Command, Setting, race
from support import CORPUS
from support.crowd import CLIENT_COUNT, Module, run_crowd
from support.service import Connection, Server, as_line, serving, symbolize

CROWD_STAGES = 4
STAGE_SECONDS = 15
LULL_SECONDS = 3  # after which the server has given back its free memory


def race_srcline(setting: Setting, program: Path) -> None:
    recording, floor = setting.scratch / "perf.data", setting.scratch / "floor"
    env = {"SYMD_CACHE": str(setting.scratch / "empty"), "HOME": str(setting.scratch)}
    recorded = subprocess.run(
        ["perf", "record", "--no-bpf-event", "--no-buildid-cache", "-e", "cpu-clock", "-g", "-o",
         recording, program, "3"], capture_output=True, text=True, cwd=setting.scratch)
    if recorded.returncode:
        print("\nperf script: left out, as perf record failed:", " ".join(recorded.stderr.split()))
        return
    floor.mkdir()
    subprocess.run(["gcc", "-O2", CORPUS / "clients/constant.c", "-o", floor / "addr2line"],
                   check=True)
    script = ["perf", "script", "-i", str(recording), "-F", "+srcline"]
    ours = Command("symd exec, empty cache", [setting.symd, "exec", *script], env=env)
    indexed = Command("symd exec, indexed", ours.words,
                      env={**env, "SYMD_CACHE": str(setting.scratch / "cache")})
    constant = Command("a constant answer", script,
                       env={**env, "PATH": f"{floor}:{os.environ['PATH']}"})
    race("perf script -F +srcline, beside the floor", [ours, indexed], [constant], setting.rounds)
    print(f"  {ours.median / constant.median:.2f} and {indexed.median / constant.median:.2f} "
          "times the floor (target: at most 1.3)")


def time_requests(connection: Connection, requests: list[bytes]) -> list[float]:
    """Sends each when the last has been answered, and reads its reply without parsing it."""
    buffer = bytearray(1 << 18)
    seconds = []
    for request in requests:
        start = time.perf_counter()
        connection.socket.sendall(request)
        while buffer[(count := connection.socket.recv_into(buffer)) - 1] != ord("\n") and count:
            pass
        seconds.append(time.perf_counter() - start)
    return seconds


def time_socket(server: Server, program: Path, addresses: list[int], rounds: int) -> None:
    print(f"\n{program.name} over the socket, indexed, one client (targets: 500,000 addresses a "
          "second; a median under 100 µs)")
    with server.connect() as connection:
        connection.socket.setblocking(True)  # or Python polls before each call
        for size in (1000, 10_000, 100_000):
            requests = [as_line(symbolize(program, addresses[first:first + size], details=False))
                        for first in range(0, len(addresses), size)]
            totals = [sum(time_requests(connection, requests)) for _ in range(rounds + 1)][1:]
            print(f"  batches of {size:<10,}{len(addresses) / statistics.median(totals):12,.0f} "
                  "addresses a second")
        requests = [as_line(symbolize(program, [address], details=False))
                    for address in addresses[:20_000]]
        cuts = statistics.quantiles(time_requests(connection, requests), n=100)
        print(f"  one address: median {cuts[49] * 1e6:.0f} µs, 99th percentile "
              f"{cuts[98] * 1e6:.0f} µs")
    stats = server.stats()
    assert stats["errors"] == 0 and stats["addresses"] == 3 * (rounds + 1) * len(addresses) + 20_000


def watch_crowd(server: Server, module: Module) -> None:
    print(f"\n{CLIENT_COUNT} clients, some stalling, leaving or sending rubbish; replies checked")
    for stage in range(CROWD_STAGES):
        visits = run_crowd(server, [module], STAGE_SECONDS, seed=stage)
        busy = server.resident_bytes()
        time.sleep(LULL_SECONDS)
        print(f"  stage {stage + 1}, {STAGE_SECONDS} s: {visits.total():,} visits; "
              f"{busy / 2**20:.0f} MB resident, then at rest {server.resident_bytes() / 2**20:.0f} "
              f"MB and {server.descriptors()} descriptors", flush=True)


def run(setting: Setting) -> None:
    program = setting.inputs / "workload"
    env = {"SYMD_CACHE": str(setting.scratch / "cache")}
    Command("symd cache add", [setting.symd, "cache", "add", program], env=env).run()
    race_srcline(setting, program)

    addresses = [int(line, 16) for line in random_addresses(program)]
    few = addresses[:2000]
    answers = Command("symd lookup", [setting.symd, "lookup", "--json", program, *map(hex, few)],
                      env=env).run(output=subprocess.PIPE)[1]
    [index] = (setting.scratch / "cache").glob("*/index")
    with serving([setting.symd, "serve"], env) as server:
        time_socket(server, program, addresses, setting.rounds)
        watch_crowd(server,
                    Module(program, index.parent.name, dict(zip(few, answers.splitlines()))))
