"""Clocks for the benchmarks."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter

EXAMPLES = Path(__file__).parent.parent / "examples"
SYMBAYES = str(Path(sys.executable).with_name("symbayes"))


def process(*words, stdin=""):
    """Seconds, output and peak megabytes of a whole process."""
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as out:
        given.write(stdin)
        given.seek(0)
        start = perf_counter()
        child = subprocess.Popen(words, stdin=given, stdout=out, stderr=subprocess.DEVNULL, cwd=EXAMPLES)
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = perf_counter() - start, os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, words)
        out.seek(0)
        return seconds, out.read(), usage.ru_maxrss / 1024


def clocked(function, *arguments):
    start = perf_counter()
    result = function(*arguments)
    return perf_counter() - start, result


def _rehearsed(function, rehearsal, arguments):
    function(*rehearsal)
    return clocked(function, *arguments)


def call(function, rehearsal, *arguments):
    """Seconds and result of a call in a new process. A rehearsal on other input has done the imports."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_rehearsed, function, rehearsal, arguments).result()


def best(times, measure, *arguments):
    return min((measure(*arguments) for _ in range(times)), key=lambda outcome: outcome[0])
