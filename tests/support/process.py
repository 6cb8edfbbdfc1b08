"""Running symd and other programs."""
import os
import subprocess

SANITIZER_STATUS = 99
TIMEOUT = 120


def run(*command, stdin="", status=0, timeout=TIMEOUT, **options):
    """Runs a command and checks its exit status, unless that is None. Bytes in give bytes out."""
    as_text = {} if isinstance(stdin, bytes) else {"encoding": "utf-8", "errors": "surrogateescape"}
    result = subprocess.run([str(word) for word in command], input=stdin, capture_output=True,
                            timeout=timeout, **as_text, **options)
    assert status in (None, result.returncode), f"{command}: {result.returncode}\n{result.stderr}"
    return result


def steady_layout():
    """Words to put before a program whose sanitizer is too old for a new kernel's randomness."""
    return ["setarch", "-R"] if run("setarch", "-R", "true", status=None).returncode == 0 else []


class Symd:
    """One build of symd, with a home and a cache of its own."""

    def __init__(self, program, home):
        self.program = program
        self.home = home
        self.cache = home / "cache"
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "SYMD_CACHE": str(self.cache),
            # Before LLVM 17, the leak check crashes on the thread-locals of a library loaded late.
            "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:allocator_may_return_null=1"
                            ":intercept_tls_get_addr=0",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
        }

    def run(self, *arguments, env=None, program=None, **options):
        """Like run(); `env` adds variables, or removes those set to None. A crash always fails."""
        merged = {key: str(value) for key, value in {**self.env, **(env or {})}.items()
                  if value is not None}
        result = run(program or self.program, *arguments, env=merged, **options)
        assert 0 <= result.returncode < SANITIZER_STATUS, result.stderr
        return result

    def __call__(self, *arguments, **options):
        """The output of a run that must succeed without a word on stderr."""
        result = self.run(*arguments, **options)
        assert not result.stderr, result.stderr
        return result.stdout

    def start(self, *arguments, **options):
        """Starts symd on unbuffered pipes, for a dialogue."""
        return subprocess.Popen([self.program, *map(str, arguments)], env=self.env, bufsize=0,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)

    def link_as(self, name):
        """A link to symd under another name, to pass as `program`."""
        link = self.home / "bin" / name
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(self.program)
        return link
