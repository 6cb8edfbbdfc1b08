"""`symd lookup --json`, as Python values."""
import json


def parse_results(output):
    return [json.loads(line) for line in output.split("\n")[:-1]]


def lookup(symd, module, *arguments, **options):
    """The results of a run that must be clean. Numbers among the arguments are addresses."""
    words = [hex(word) if isinstance(word, int) else word for word in arguments]
    return parse_results(symd("lookup", "--json", module, *words, **options))


def functions(result):
    return [frame["function"] for frame in result["frames"]]


def lines(result):
    return [frame["line"] for frame in result["frames"]]


def both_ways(symd, module, *arguments, **options):
    """Like lookup(), having checked that the index says the same as the files."""
    decoded = lookup(symd, module, "--no-index", *arguments, **options)
    symd.run("cache", "add", module)
    assert "using this index" in symd.run("lookup", "--verbose", module, "0").stderr
    assert lookup(symd, module, *arguments, **options) == decoded
    return decoded
