"""A seed's model, grown from the productions. A parameter is declared when a hole first needs one."""

import re
from dataclasses import dataclass, field
from random import Random

from . import productions as grammar

HOLE = re.compile(r"([$#])([a-z]+)(\d?)")
FAULTY = 0.06  # of the models get a filling that may make them invalid. The referee says whether it does.


@dataclass
class Case:
    seed: int
    values: dict = field(default_factory=dict)  # each name's text, or its list of texts
    pools: dict = field(default_factory=dict)  # the other values that a scalar may take
    rows: list = field(default_factory=list)  # the lists that have an item for each observation
    observed: list = field(default_factory=list)
    hypotheses: list = field(default_factory=list)

    @property
    def text(self):
        lines = [f"{name} = {written(value)}" for name, value in self.values.items()]
        for h in self.hypotheses:
            lines += [f"hypothesis {h.name}{h.weight}:", *(f"    {line}" for line in h.lines)]
        return "\n".join(lines) + "\n"

    @property
    def dimensions(self):
        return max(h.spent[False] for h in self.hypotheses)


def written(value):
    return f"[{', '.join(value)}]" if isinstance(value, list) else value


class Hypothesis:
    def __init__(self, name, case, random, faulty):
        self.name, self.case, self.random, self.faulty = name, case, random, faulty
        self.weight, self.lines, self.kinds, self.listed = "", [], {}, False
        # The dimensions that it may have and has, by whether they are discrete.
        self.allowed = {
            False: random.choices([0, 1, 2, 3], [16, 66, 17, 1])[0],
            True: random.choices([0, 1, 2], [62, 30, 8])[0],
        }
        self.allowed[True] = max(self.allowed[True], not self.allowed[False] and name == "A")
        self.spent = {False: 0, True: 0}
        self.letters = iter("abcefghjlmqrsuvwz")

    def filled(self, production, eagerness=1.0, depth=0, variable=""):
        """`eagerness` is the chance that a hole for an expression gets more than a number."""
        fillings = {}

        def fill(hole):
            if hole[0] not in fillings:
                plain = hole[1] == "#" or self.random.random() > eagerness
                fillings[hole[0]] = self.number(hole[2]) if plain else self.expression(hole[2], depth)
            text = fillings[hole[0]]
            alone = (
                re.search(r"[(\[=,] ?$", production[: hole.start()]) and production[hole.end() :][:1] in "),]"
            )
            return text if alone or re.fullmatch(r"[\w.]+(\[\d\])?", text) else f"({text})"

        return HOLE.sub(fill, production).replace("@", variable)

    def number(self, kind):
        """Some numbers get names, so that a batch, a sweep or a symbol can stand in their place."""
        text = self.random.choice(grammar.NUMBERS[kind])
        if self.random.random() > 0.25 or len(self.case.pools) > 4:
            return text
        name = f"d{len(self.case.pools) + 1}"
        self.case.values[name], self.case.pools[name] = text, grammar.NUMBERS[kind]
        return name

    def expression(self, kind, depth):
        random = self.random
        if self.faulty and kind in grammar.WIDER and random.random() < 0.4:
            self.faulty, kind = False, grammar.WIDER[kind]
        if self.listed and depth == 0 and kind in grammar.LISTED_FORMS and random.random() < 0.25:
            return self.filled(
                self.with_predictors(random.choice(grammar.LISTED_FORMS[kind])), 0.9, depth + 1
            )
        if depth < 2 and random.random() < (0.42, 0.1)[depth]:
            return self.compound(kind, depth)
        known = [name for name, own in self.kinds.items() if own in grammar.WITHIN[kind]]
        if (not known or random.random() < 0.8) and (name := self.parameter(kind)):
            return name
        if known and random.random() < 0.75:
            return random.choice(known)
        return self.compound(kind, depth) if depth == 0 and random.random() < 0.6 else self.number(kind)

    def compound(self, kind, depth):
        text = self.filled(self.random.choice(grammar.FORMS[kind]), 0.9, depth + 1)
        if self.random.random() > 0.1:
            return text
        self.lines.append(f"{(name := f'k{len(self.lines)}')} = {text}")
        return name

    def with_predictors(self, production):
        pools = {"X": grammar.NUMBERS["real"], "T": grammar.NUMBERS["positive"], "G": ["1", "2"]}
        for name, pool in pools.items():
            if name in production and name not in self.case.values:
                self.case.values[name] = self.random.choices(pool, k=len(self.case.values["y"]))
                self.case.rows.append(name)
        return production

    def room(self, discrete):
        return self.allowed[discrete] - self.spent[discrete]

    def parameter(self, kind):
        """A new one whose values lie within the kind, if there is room for one."""
        random, tables = self.random, {False: grammar.CONTINUOUS, True: grammar.DISCRETE}
        options = [
            (d, k)
            for d, table in tables.items()
            for k in grammar.WITHIN[kind]
            if k in table and self.room(d) > 0
        ]
        if not options:
            return None
        discrete, own = random.choices(
            options, [(5 if k == kind else 1) * (1 if d else 2) for d, k in options]
        )[0]
        name, production = next(self.letters), random.choice(tables[discrete][own])
        self.spent[discrete] += 1
        if own == "unit" and not discrete and self.faulty and random.random() < 0.5:
            self.faulty, production = False, random.choice(grammar.FAULTY_PRIORS)
        if own == "count" and random.random() < 0.15:
            return self.vector(name, "", self.filled("Multinomial(#size, [0.2, 0.3, 0.5])"), own, 3)
        if own == "unit" and not discrete and self.room(False) > 0 and random.random() < 0.2:
            self.spent[False] -= 1
            return f"{self.simplex()}[{random.randint(1, 3)}]"
        if own == "positive" and not discrete and random.random() < 0.04:
            scale = random.choice(grammar.NUMBERS["huge"])
            self.lines.append(f"{name} ~ Uniform({scale}, 2 * {scale})")
            self.kinds[ratio := f"({scale}/{name})"] = "unit"
            return ratio
        if self.room(discrete) > 0 and "@" not in production and random.random() < 0.15:
            self.spent[discrete] += 1
            return self.vector(name, "[1..2]", self.filled(production, 0), own, 2)
        self.lines.append(f"{name} ~ {self.filled(production, 0.35, 1, name)}")
        self.kinds[name] = own
        return name

    def vector(self, name, span, law, kind, length):
        self.lines.append(f"{name}{span} ~ {law}")
        self.kinds |= {f"{name}[{i + 1}]": kind for i in range(length)}
        return f"{name}[{self.random.randint(1, length)}]"

    def simplex(self):
        name, alphas = next(self.letters), self.random.choices(["1", "1", "1", "2", "3", "1/2"], k=3)
        if self.random.random() < 0.5:
            self.case.values[f"alpha{self.name}{name}"], alphas = alphas, f"alpha{self.name}{name}"
        self.spent[False] += 2
        self.vector(name, "", f"Dirichlet({written(alphas)})", "unit", 3)
        return name

    def observe(self, name, production):
        self.listed = name in self.case.rows
        if "SHARES" in production:
            self.listed, shares = False, self.random.choice(grammar.SHARES)
            if shares == "SIMPLEX":
                shares = self.simplex() if not self.spent[False] else "[0.5, 0.25, 0.25]"
            production = production.replace("SHARES", shares)
        self.listed &= not production.startswith(("Discrete(", "Mixture"))
        law = self.filled(production, 0.92, 0, name)
        self.listed = False
        self.lines.append(f"{name} ~ {law}")

    def about(self, table, random):
        """A production of the table, in one or two of the parameters."""
        names = random.sample(sorted(self.kinds), min(len(self.kinds), random.choice([1, 1, 2])))
        production = random.choice(table["two" if names[1:] else self.kinds[names[0]]])
        numbered = HOLE.sub(lambda hole: f"({random.choice(grammar.NUMBERS[hole[2]])})", production)
        return re.sub(r"(?<!\w)\(([\d.]+)\)", r"\1", numbered).replace("P", names[0]).replace("Q", names[-1])


def drawn(seed):
    """The seed's first model whose first hypothesis has a parameter."""
    random = Random(seed)
    while not (case := _grown(Case(seed), random)).hypotheses[0].kinds:
        pass
    return case


def _grown(case, random):
    faulty = random.random() < FAULTY
    case.hypotheses = [
        Hypothesis(name, case, random, faulty) for name in "ABC"[: random.choices([1, 2, 3], [45, 52, 3])[0]]
    ]
    for h in case.hypotheses[1:]:
        if random.random() < 0.6:
            h.allowed = {False: 0, True: random.choice([0, 0, 1])}
    if case.hypotheses[1:] and random.random() < 0.08:
        kind, law = random.choice([*grammar.IMPROPER.items()])
        for h in case.hypotheses:
            h.lines, h.kinds, h.spent = [f"t ~ {law}"], {"t": kind}, {False: 1, True: 0}
    for name in ["y", "x"][: random.choices([1, 2], [75, 25])[0]]:
        laws = _datum(case, name, random)
        for h in case.hypotheses:
            if h.faulty and h.name == "B" and random.random() < 0.2 and "SHARES" not in laws[0]:
                laws = grammar.DATA[random.choice(["real", "count"])][1]
            h.observe(name, random.choice(laws))
    weighted = case.hypotheses[1:] and random.random() < 0.25
    for h in case.hypotheses:
        h.weight = f" (prior {random.choice(grammar.NUMBERS['positive'])})" if weighted else ""
        if h.kinds and "t" not in h.kinds and random.random() < 0.33:
            h.lines.insert(len(h.lines) - 1, f"given {h.about(grammar.CONDITIONS, random)}")
    return case


def _datum(case, name, random):
    """Gives the datum a value, and returns the distributions that it may have."""
    case.observed.append(name)
    kind = random.choices([*grammar.DATA, "counts", "simplex"], [8, 18, 15, 5, 24, 19, 6, 4, 1])[0]
    if kind == "counts":
        case.values[name] = random.choices(["0", "1", "2", "3", "5"], k=2) + [random.choice("1246")]  # noqa: RUF005
        return [f"Multinomial(sum({name}), SHARES)"]
    if kind == "simplex":
        case.values[name] = random.choice([["0.3", "0.7"], ["0.5", "0.5"]])
        return ["Dirichlet([$positive, #size])"] * 3 + ["Beta($positive, 2)"]
    pool, laws = grammar.DATA[kind]
    if kind == "successes" and "N" not in case.values:
        case.pools["N"] = ["5", "5", "6", "10", "12", "25"]
        case.values["N"] = random.choice(case.pools["N"])
    if name == "y" and random.random() < 0.5:
        case.values[name] = random.choices(pool, k=random.choice([1, 2, 3, 3, 3, 4, 6]))
        case.rows.append(name)
    else:
        case.values[name], case.pools[name] = random.choice(pool), pool
    return laws
