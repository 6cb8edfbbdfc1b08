#!/usr/bin/env python3
"""Turns lines of "BUILD-ID COUNT OFFSET...", innermost first, into folded stacks."""
import json
import subprocess
import sys


def look_up(server, build_id, offsets, are_callers):
    request = {"op": "symbolize", "module": {"build_id": build_id}, "addresses": offsets,
               "file_offsets": True, "return_addresses": are_callers, "names": "short"}
    print(json.dumps(request), file=server.stdin, flush=True)
    reply = json.loads(server.stdout.readline())
    if "error" in reply:
        sys.exit(reply["error"]["message"])
    for result in reply["results"]:
        for frame in result["frames"] or [{}]:
            yield (frame.get("function") or result["address"]).replace(";", ",")


with subprocess.Popen(["symd", "serve", "--stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                      encoding="utf-8") as server:
    for line in filter(str.strip, sys.stdin):
        build_id, count, leaf, *callers = line.split()
        names = [*look_up(server, build_id, [leaf], False),
                 *look_up(server, build_id, callers, True)]
        print(";".join(reversed(names)), count)
