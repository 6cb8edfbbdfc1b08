"""samply as a peer. Its import names nothing: its browser page asks a local server afterwards."""
import json
import re
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from pathlib import Path

from bench.measure import Command


def request_for(saved: Path) -> bytes:
    """What the page asks: every address of the profile, once."""
    profile = json.loads(saved.read_text())
    places = set()
    for thread in profile["threads"]:
        frames = thread["frameTable"]
        for address, function in zip(frames["address"], frames["func"]):
            resource = thread["funcTable"]["resource"][function]
            if resource >= 0 and address >= 0:
                places.add((thread["resourceTable"]["lib"][resource], address))
    modules = [[module["debugName"], module["breakpadId"]] for module in profile["libs"]]
    return json.dumps({"jobs": [{"memoryMap": modules, "stacks": [sorted(places)]}]}).encode()


class SamplyWithInlines(Command):
    """Times the import and that one request, but not the server's start or our own work."""

    def __init__(self, samply: Path, recording: Path, scratch: Path) -> None:
        self.samply, self.saved = samply, scratch / "samply.json"
        self.server_megabytes = 0.0
        super().__init__("samply", [samply, "import", "--save-only", "-o", self.saved, recording],
                         env={"HOME": str(scratch)})

    def ask_for_names(self) -> float:
        body = request_for(self.saved)
        with subprocess.Popen(
                [self.samply, "load", "--no-open", "--address", "127.0.0.1", "--port", "3123+",
                 self.saved], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                env=self.env) as server:
            try:
                url = next(urllib.parse.unquote(found[1]) for line in server.stdout or ()
                           if (found := re.search(r"symbolServer=(\S+)", line)))
                start = time.perf_counter()
                reply = urllib.request.urlopen(url + "/symbolicate/v5", body).read()
                elapsed = time.perf_counter() - start
                status = Path(f"/proc/{server.pid}/status").read_text()
                self.server_megabytes = int(status.split("VmHWM:")[1].split()[0]) / 1024
            finally:
                server.terminate()
        if b'"inlines"' not in reply:
            sys.exit("bench: samply gave no inlined frames")
        return elapsed

    def run(self, *prefix: str, output: int = subprocess.DEVNULL) -> tuple[float, bytes]:
        elapsed, printed = super().run(*prefix, output=output)
        return elapsed + self.ask_for_names(), printed

    def warm_up(self) -> float:
        elapsed = super().warm_up()
        self.peak_megabytes = max(self.peak_megabytes, self.server_megabytes)
        return elapsed
