"""The shared service: whole stacks, publishing, and a fresh replica's first answer."""
import json
import re
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from bench.lookups import random_addresses
from bench.measure import Command, Setting
from bench.service import time_requests
from support.service import Json, Server, as_line, mapping, serving, stacks, symbolize

SLIDE = 0x5555_0000_0000
DEPTH = 20


def addresses_of(program: Path) -> list[int]:
    return [int(line, 16) for line in random_addresses(program)]


def code_mapping(program: Path) -> Json:
    listing = Command("readelf", ["readelf", "-lW", program]).output()
    offset, address, size = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", listing)[0]
    return mapping(program, SLIDE + int(address, 16), int(size, 16), int(offset, 16))


def time_stacks(setting: Setting, server: Server, program: Path) -> None:
    """Random addresses are the worst case: real stacks repeat most of theirs."""
    addresses, mappings = addresses_of(program), [code_mapping(program)]

    def as_stacks(batch: list[int]) -> bytes:
        return as_line(stacks(mappings, ([SLIDE + address for address in batch[at:at + DEPTH]]
                                         for at in range(0, len(batch), DEPTH))))

    def as_list(batch: list[int]) -> bytes:
        return as_line(symbolize(program, batch, details=False))

    print(f"\n{program.name} over the socket, indexed, random addresses (targets: 2,000,000 a "
          "second in batches of 1,000; a reply under 20 MB)")
    with server.connect() as connection:
        connection.socket.setblocking(True)
        batches = [addresses[at:at + 1000] for at in range(0, len(addresses), 1000)]
        rivals = [list(map(form, batches)) for form in (as_list, as_stacks)]
        first, *rounds = [[sum(time_requests(connection, requests)) for requests in rivals]
                          for _ in range(setting.rounds + 1)]
        plain, ours = (len(addresses) / statistics.median(times) for times in zip(*rounds))
        sizes = []
        for form in (as_stacks, as_list):
            connection.socket.sendall(form(addresses))
            sizes.append(len(connection.lines.readline()) / 1e6)
    assert server.stats()["errors"] == 0
    setting.add_note(f"The socket, batches of 1,000, with `stacks`: {ours:,.0f} addresses a "
                     f"second, {ours / plain:.1f} times `symbolize`; "
                     f"{len(addresses) / first[1]:,.0f} if it has seen none of them before")
    setting.add_note(f"The `stacks` reply for {len(addresses):,} addresses of {program.name}: "
                     f"{sizes[0]:.1f} MB, against {sizes[1]:.0f} MB")


def first_answer(setting: Setting, origin: Server, request: bytes,
                 *flags: str) -> tuple[float, float, Json]:
    """Seconds, megabytes of disk, and the reply."""
    cache, headers = setting.scratch / "replica", setting.scratch / "headers"
    shutil.rmtree(cache, ignore_errors=True)
    headers.write_text("Authorization: Bearer bench\n")
    env = {"SYMD_CACHE": str(cache), "DEBUGINFOD_URLS": origin.url,
           "DEBUGINFOD_HEADERS_FILE": str(headers)}
    with serving([setting.symd, "serve", "--fetch", *flags], env) as replica, \
            replica.connect() as connection:
        start = time.perf_counter()
        connection.socket.sendall(request)
        reply = connection.lines.readline()
        seconds = time.perf_counter() - start
    return seconds, sum(path.stat().st_size for path in cache.glob("*/*")) / 1e6, json.loads(reply)


def time_replica(setting: Setting, origin: Server, program: Path) -> None:
    print(f"\nA fresh replica's first 1,000 addresses of {program.name} (targets, for vmlinux: "
          "200 ms and 30 MB)")
    publish = Command("symd publish", [setting.symd, "publish", "--to", origin.url, program],
                      env={"SYMD_TOKEN": "bench"})
    seconds, output = publish.run(output=subprocess.PIPE)
    print(f"  publishing its {program.stat().st_size / 1e6:.0f} MB took {seconds:.1f} s")
    request = as_line(symbolize(output.split()[0].decode(), addresses_of(program)[:1000]))
    runs = [first_answer(setting, origin, request) for _ in range(setting.rounds)]
    whole = first_answer(setting, origin, request, "--no-index")
    assert runs[0][2] == whole[2] and len(whole[2]["results"]) == 1000
    median = statistics.median(run[0] for run in runs)
    setting.add_note(f"A fresh replica's first 1,000 addresses of {program.name}: "
                     f"{median * 1000:.0f} ms and {runs[0][1]:.0f} MB of disk; with the debug file "
                     f"instead of the index, {whole[0] / median:.0f} times as long and "
                     f"{whole[1]:.0f} MB")


def run(setting: Setting) -> None:
    workload, tokens = setting.inputs / "workload", setting.scratch / "tokens"
    env = {"SYMD_CACHE": str(setting.scratch / "origin")}
    tokens.write_text("bench publish,download\n")
    Command("symd cache add", [setting.symd, "cache", "add", workload], env=env).run()
    with serving([setting.symd, "serve", "--tokens", tokens], env) as origin:
        time_stacks(setting, origin, workload)
        time_replica(setting, origin, setting.inputs / "vmlinux" if setting.is_large else workload)
