"""Running one target in a folder of its own."""
import os
import subprocess

from fuzz.seeds import TARGETS
from support.process import steady_layout

LIMITS = ["-timeout=25", "-rss_limit_mb=2048"]


def plant(target, folder):
    """Fills `folder` with the seeds. What earlier runs have put in found/ stays."""
    for name in ("seeds", "found"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[target](folder)):
        (folder / "seeds" / str(number)).write_bytes(seed)


def fuzz(program, folder, *flags, **options):
    """The target sees none of our environment: no debuginfod server, no cache and no home."""
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": ".",
           "UBSAN_OPTIONS": "print_stacktrace=1"}
    return subprocess.run([*steady_layout(), program, *LIMITS, *flags, "found", "seeds"],
                          cwd=folder, env=env, **options)
