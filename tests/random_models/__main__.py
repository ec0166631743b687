"""Try many random models: python -m tests.random_models 5000 --seed 1000 --jobs 2 --log run.jsonl

The models have the seeds from --seed on, so one alone is `python -m tests.random_models 1 --seed N`.
"""

import json
import os
import resource
import sys
import textwrap
import time
from argparse import ArgumentParser
from collections import Counter
from dataclasses import asdict
from multiprocessing import connection, get_context
from pathlib import Path

for threads in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # read when NumPy loads
    os.environ.setdefault(threads, "1")

from .cases import drawn  # noqa: E402
from .judge import GRAVE, LESSER  # noqa: E402
from .trials import tried  # noqa: E402

WARM_UP = 1  # a seed that is run before the forks, to load what every model needs
MEMORY = 4 * 2**30


def work(seed, seconds, pipe):
    # A timer's signal waits for FLINT to return. These limits do not.
    resource.setrlimit(resource.RLIMIT_CPU, (40 * seconds, 40 * seconds))
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    judge = tried(seed, seconds)
    findings = [*map(asdict, judge.findings)]
    pipe.send({"seed": seed, "seconds": time.process_time(), "counts": judge.counts, "findings": findings})


def outcomes(seeds, jobs, seconds):
    """Each model has a process of its own, so that a timeout spoils no other and a seed always does the same."""
    context, running, seeds = get_context("fork"), {}, [*reversed(seeds)]
    while seeds or running:
        while seeds and len(running) < jobs:
            receiver, sender = context.Pipe(duplex=False)
            process = context.Process(target=work, args=(seeds[-1], seconds, sender), daemon=True)
            process.start()
            sender.close()
            running[receiver] = seeds.pop(), process
        for receiver in connection.wait(running):
            seed, process = running.pop(receiver)
            try:
                yield receiver.recv()
            except EOFError:
                process.join()
                kind = "timeout" if process.exitcode == -9 else "traceback"
                death = {"kind": kind, "command": "", "detail": f"its process ended with {process.exitcode}"}
                yield {"seed": seed, "seconds": 0, "counts": {}, "findings": [death]}
            process.join()


def show(outcome, kinds):
    if findings := [finding for finding in outcome["findings"] if finding["kind"] in kinds]:
        print(f"python -m tests.random_models 1 --seed {outcome['seed']}")
        print(textwrap.indent(drawn(outcome["seed"]).text, "  | "), end="")
        for finding in findings:
            print(
                f"  {finding['kind']}: {finding['command']}\n{textwrap.indent(finding['detail'].rstrip(), '    ')}"
            )
        print(flush=True)


def summary(done):
    counts = sum((Counter(outcome["counts"]) for outcome in done), Counter())
    kinds = Counter(kind for outcome in done for kind in {finding["kind"] for finding in outcome["findings"]})
    lines = {"models": len(done), "CPU seconds": round(sum(outcome["seconds"] for outcome in done))}
    lines["quantities compared"] = sum(n for key, n in counts.items() if key.startswith("compared/"))
    lines |= dict(sorted(counts.items())) | {
        f"models with: {kind}": kinds[kind] for kind in (*LESSER, *GRAVE)
    }
    for key, n in lines.items():
        print(f"{n:>8,.0f}  {key.replace('/', ', ')}")
    return any(kinds[kind] for kind in GRAVE)


def main():
    parser = ArgumentParser(prog="python -m tests.random_models", description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=0, help="the first model's")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=5, help="of CPU time for one command")
    parser.add_argument(
        "--log", type=Path, help="gets a line for each model; those already in it are not tried again"
    )
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.count)
    logged = (
        map(json.loads, options.log.read_text().splitlines()) if options.log and options.log.exists() else ()
    )
    done = {outcome["seed"]: outcome for outcome in logged if outcome["seed"] in seeds}
    for outcome in done.values():
        show(outcome, GRAVE)
    if (left := [seed for seed in seeds if seed not in done])[1:]:
        tried(WARM_UP)
    with open(options.log or os.devnull, "a") as log:
        for outcome in outcomes(left, options.jobs, options.seconds):
            print(json.dumps(outcome), file=log, flush=True)
            done[outcome["seed"]] = outcome
            show(outcome, GRAVE)
    if any(finding["kind"] in LESSER for outcome in done.values() for finding in outcome["findings"]):
        print("Lesser findings\n")
    for seed in sorted(done):
        show(done[seed], LESSER)
    return int(summary(done.values()))


if __name__ == "__main__":
    sys.exit(main())
