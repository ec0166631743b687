"""Every command and example: seconds and memory of the command line, and seconds in a running Python.

Arguments choose the lines that contain them.
"""

import io
import shlex
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout

from timing import EXAMPLES, SYMBAYES, call, process

REHEARSAL = "regression --r2 0.5 --n 9 --predictors 1"
LINES = [
    "proportions 1/30 3/10",
    "proportions 300000000/1000000000 300100000/1000000000",
    "proportions 5/15000 90/15000 --effectiveness",
    "binomial 140/250 --digits 1000",
    "binomial 140/250 --prior logistic",
    "diagnostic --prevalence 1% --sensitivity 0.9 --specificity 0.9",
    "odds --prior 0.1 --bf 3",
    "ttest --t 2.03 --n 80",
    "ttest --t 2.03 --n 80 --digits 100",
    "ttest --t 2.03 --n 80 --digits 1000",
    "ttest --t 1000 --n 100 --n2 100",
    "ttest --t 2.1 --n 60000 --n2 60000",
    "ttest --t 2.03 --n 80 --alternative greater",
    "ttest --t 2.03 --n 80 --alternative greater --digits 50",
    "ttest --t 5.01 --n 8 --interval -0.1,0.1",
    "ttest --t 2.03 --n 80 --centre 0.35 --scale 0.1",
    "correlation --r 0.6 --n 20",
    "correlation --r 0.6 --n 20 --digits 50",
    "correlation --r 0.92 --n 500 --kappa 1/3",
    "regression --r2 0.35 --n 40 --predictors 3",
    "regression --r2 0.999 --n 1000000 --predictors 50",
    "anova --f 4.2 --groups 3 --per-group 12",
    "anova --f 900 --groups 100 --per-group 10000",
    "table --counts 1,29;3,7",
    "table --counts 1000,2900;3000,7000",
    "multinomial --counts 3,3,2,2,9,11",
    "multinomial --counts 3000000,3001000,2999000",
    "mcnemar --counts 30,12;3,55",
    "mcnemar --counts 30,1200000;1203000,55",
    "rates 12/30 25/28 --prior 1,1",
    "rates 12000000/30 25000000/62.5 --prior 1,1",
    "classical portmanteau --values 2.1,2.9,3.4,3.1,2.2,1.4 --lags 2",
    "compare bacteria.bayes --digits 100",
    "laplace bacteria.bayes --order 2",
    "posterior bacteria.bayes --hypothesis one --of lambda",
    "posterior bacteria_free.bayes --of eta",
    "posterior schools.bayes --hypothesis varying --of tau",
    "posterior challenger.bayes --hypothesis cold --of b",
    "sweep ttest --t 2.03 --n 80 --vary scale=0.05..1.5",
    "sequential ttest --data sleep.csv --paired",
    "design proportions --n 60,60",
    *(f"compare {path.name}" for path in sorted(EXAMPLES.glob("*.bayes"))),
]


def in_python(line):
    from symbayes.cli import run

    with chdir(EXAMPLES), redirect_stdout(io.TextIOWrapper(io.BytesIO())), redirect_stderr(io.StringIO()):
        return run(shlex.split(line))


if __name__ == "__main__":
    print(f"{'cold, s':>7} {'MB':>4} {'warm, s':>7}  command")
    for line in LINES:
        if not sys.argv[1:] or any(word in line for word in sys.argv[1:]):
            cold, _, megabytes = process(SYMBAYES, *shlex.split(line))
            print(
                f"{cold:7.2f} {megabytes:4.0f} {call(in_python, (REHEARSAL,), line)[0]:7.2f}  {line}",
                flush=True,
            )
