"""The grammar of random models, as tables.

In a production, $kind is a hole for an expression of that kind, #kind is a hole for a number, and @ is the variable
being declared. Holes with the same name and digit get the same filling. A production that is repeated is more likely.
"""

# Each kind, with all those whose values lie within it. A unit is inside (0, 1), and a chance may be 0 or 1.
WITHIN = {
    "unit": ["unit"],
    "chance": ["chance", "unit"],
    "size": ["size"],
    "count": ["count", "size"],
    "positive": ["positive", "unit", "size"],
    "rate": ["rate", "positive", "chance", "unit", "count", "size"],
    "real": ["real", "rate", "positive", "chance", "unit", "count", "size"],
}
WIDER = {
    "unit": "positive",
    "chance": "real",
    "positive": "real",
    "rate": "real",
    "size": "real",
    "count": "rate",
}

NUMBERS = {
    "unit": ["1/2", "1/2", "0.2", "0.2", "0.3", "1/3", "0.75", "0.9", "0.05", "0.6"],
    "chance": ["0", "0", "1", "1/2", "0.2", "0.2", "0.7"],
    "size": ["1", "1", "2", "2", "3", "4", "6"],
    "count": ["0", "0", "1", "2", "3", "5"],
    "positive": ["1", "1", "2", "2", "3", "1/2", "1/2", "1.5", "0.3", "5", "2.5", "10"],
    "rate": ["0", "1", "2", "0.5"],
    "real": ["0", "0", "0", "1", "-1", "0.5", "-2", "2", "-0.3", "3"],
    "tiny": ["0.01", "0.001", "0.00001"],
    "fast": ["3", "7", "20", "45"],
    "huge": ["100", "1000", "1e6", "1e20", "1e45"],
}

FORMS = {
    "unit": [
        "1 - $unit", "1 - $unit", "$unit * $unit2", "#unit * $unit", "0.9 * $chance + 0.05", "0.2 + 0.6 * $chance", "$unit^2",
        "sqrt($unit)", "1/(1 + exp(-$real))", "$positive/(1 + $positive)", "exp(-$positive)", "1/(2 + $rate)",
        "$unit * (1 - $unit)", "0.1 + abs($chance - #unit) * 0.8", "0.5 + 0.4 * sin(#fast * $unit)", "#unit^$size",
        "$unit * #unit + (1 - $unit) * #unit2", "0.25 + ($real > #real)/2", "0.1 + 0.8 * ($unit < $unit2)",
        "0.1 + 0.8 * exp(-(($unit - #unit)/#tiny)^2)",
    ],
    "chance": ["$unit", "$unit", "1 - $chance", "$chance * $chance2", "($unit < $unit2)", "($count == #count)", "abs(2 * $chance - 1)", "$count/(1 + $count)"],
    "size": ["$count + 1", "$size + $count", "2 * $size"],
    "count": ["$count + $count2", "$size - 1", "$count * $count2", "abs($count - #count)"],
    "positive": [
        "#positive * $positive", "#positive * $positive", "1/$positive", "$positive + $rate", "$positive * $positive2", "$positive^2",
        "sqrt($positive)", "exp($real/2)", "#positive + abs($real - #real)", "1 + $real^2", "log(1 + $positive)",
        "#positive + $rate", "#positive + ($real < #real)", "1.5 + cos($real)", "$positive/$positive2",
        "#fast * log(2 + $positive)^#size/(2 + $positive)",
    ],
    "rate": ["$positive", "$positive", "$count * $positive", "abs($real)", "$chance * #positive"],
    "real": [
        "$real + $real2", "$real - $real2", "#real + #positive * $real", "-$real", "$real * $real2", "$chance * $real", "abs($real)",
        "abs($real - #real)", "$real^2", "$real^3", "log($positive)", "(-1)^$count", "sin($real)", "sin(#fast * $unit)",
        "abs($unit * (1 - $unit) - 0.2)", "$real * ($real2 > #real)", "#real * ($real < #real2)", "$real/$positive",
    ],
}  # fmt: skip
# For a list of data. X is a predictor, T an exposure, and G a group's number, each as long as the data.
LISTED_FORMS = {
    "real": ["$real + $real2 * X", "$real * X", "sin(#fast * $unit * T)", "[$real, $real2][G]", "$real * (X < $real2)"],
    "positive": ["$positive * T", "[$positive, $positive2][G]", "$positive * (G == 1) + $positive2 * (G == 2)", "exp($real * X/2)"],
    "rate": ["$rate * T", "$positive * (G <= $size) + #positive * (G > $size)"],
    "unit": ["1/(1 + exp(-$real * X))", "[$unit, $unit2][G]", "$unit^T"],
    "chance": ["[$chance, $chance2][G]"],
}  # fmt: skip

CONTINUOUS = {
    "unit": [
        "Beta(1, 1)", "Uniform(0, 1)", "Uniform(0, 1)", "Beta($positive, $positive2)", "Beta(#size, #size2)", "Beta(#size, #size2)", "Beta(1/2, 1/2)",
        "Uniform(0.1, 0.95)", "Uniform(0, $unit)", "Uniform($unit, 1)", "LogUniform(0.01, 1)", "Truncated(Normal($real, sd=$positive), 0, 1)",
        "Truncated(Beta(#size, #size2), 0.04, #unit)", "Truncated(Exponential(rate=$positive), 0, 1)", "Density(#positive + @^#size, 0, 1)",
        "Density(abs(@ - #unit), 0, 1)", "Density(1 + (@ < #unit), 0, 1)", "Mixture([#unit, 1 - #unit], [Beta(#size, 6), Beta(8, #size2)])",
        "Mixture([1/2, 1/2], [Uniform(0, #unit), Uniform(0.4, 1)])",
    ],
    "positive": [
        "Exponential(rate=$positive)", "Exponential(scale=$positive)", "Gamma($positive, rate=$positive2)", "Gamma(#size, rate=$positive)",
        "Gamma($positive, scale=#positive)", "InverseGamma($positive, scale=$positive2)", "LogNormal($real, sd=#unit)",
        "Weibull(#positive, scale=$positive)", "LogUniform(0.1, 2 + #positive)", "Uniform(0.1, 10)", "Uniform(#unit, 1 + $positive)", "Uniform(0, $positive)",
        "Truncated(Normal($real, sd=$positive), 0, inf)", "Truncated(Cauchy(0, scale=#positive), 0, inf)", "Truncated(Gamma(#size, rate=1), #unit, 5)",
        "Density(@^(-1 - #positive), #positive2, inf)", "Density(@^#count * exp(-$positive * @), 0, inf)", "FisherF(#size, 2 + #size2)",
        "Mixture([#unit, 1 - #unit], [Exponential(rate=#positive), Gamma(9, rate=#size)])",
    ],
    "real": [
        "Normal($real, sd=$positive)", "Normal($real, sd=$positive)", "Normal(0, sd=1)", "Normal(#real, variance=$positive)", "Normal(#real, precision=$positive)",
        "Cauchy($real, scale=#positive)", "StudentT(#positive, #real, scale=$positive)", "Logistic($real, scale=#positive)", "Uniform(-2, 2)",
        "Uniform(-#positive, $positive)", "Uniform($real - 1, $real + 1)", "StretchedBeta(#positive, #positive2)", "Truncated(Normal(#real, sd=2), -1, 3)",
        "Truncated(Logistic(0, scale=1), -inf, #real)", "Density(exp(-abs(@ - #real)), -inf, inf)", "Density(2 + sin(#fast * @), -1, 2)",
        "Mixture([#unit, 1 - #unit], [Normal(-2, sd=#unit2), Normal(#real, sd=1)])", "Mixture([#tiny, 1 - #tiny], [Normal(#real, sd=#tiny2), Normal(0, sd=3)])",
    ],
}  # fmt: skip
DISCRETE = {
    "unit": ["Discrete([#unit, #unit2, #unit3], [1, #size, 1])", "Discrete([#unit, #unit, #unit, #unit2], [1, 1, 1, #size])", "Truncated(Discrete([#unit, #unit2, 0.2, 0.95], [1, 1, 1, 1]), 0, 0.8)"],
    "chance": ["Bernoulli($unit)", "Bernoulli(1/2)", "Discrete([0, #chance, #chance2], [1, #size, #count])", "Discrete([#chance, #chance2], [1, 1])"],
    "size": ["DiscreteUniform(1, 1 + $size)", "DiscreteUniform(1, 6)", "DiscreteUniform(2, 30)", "Categorical([0.2, 0.3, 0.5])", "Mass(1/@^#size, 1, 12)", "Truncated(Poisson($positive), 1, 8)", "Mass(#unit^@, 1, inf)"],
    "count": [
        "Binomial($size, $unit)", "Binomial(#size, $chance)", "DiscreteUniform(0, $size)", "Poisson($positive)", "Geometric(#unit)", "NegativeBinomial(#positive, #unit)",
        "Hypergeometric(#size, 4, 9)", "Bernoulli($unit)", "Truncated(Geometric($unit), 0, 5)", "Mixture([#unit, 1 - #unit], [Discrete([0], [1]), Binomial(4, #unit2)])",
    ],
    "positive": [
        "Discrete([#positive, #positive2, #positive3], [1, #size, 1])", "Discrete([sqrt(2), 2/sqrt(2), #positive], [1, 1, #size])",
        "Mixture([#unit, 1 - #unit], [Discrete([#positive, #positive2], [1, 1]), DiscreteUniform(1, 3)])",
    ],
    "real": ["Discrete([#real, #real2, #real3], [1, #size, 1])", "DiscreteUniform(-2, #size)", "Discrete([0, log(1), #real], [1, 1, 1])"],
}  # fmt: skip
IMPROPER = {"real": "Flat()", "positive": "Reciprocal()"}
FAULTY_PRIORS = [
    "Density((@ - #unit)^2 - #tiny, 0, 1)",
    "Density(sin(#fast * @) + 0.9, 0, 1)",
    "Uniform(0, 1 + #tiny)",
]

# For one parameter P of a kind, and then for two, P and Q.
CONDITIONS = {
    "unit": ["P > #unit", "P < #unit", "0.1 < P < 0.95", "P * (1 - P) < 0.2", "1/P < 4/(1 + P)", "P/(1 - P) > #positive", "abs(P - 1/2) > 0.1", "P^2 < #unit", "(P - #unit)^2 > 0.01"],
    "chance": ["P > 0", "P < 1", "P >= 0.2"],
    "positive": ["P > #unit", "P < 1 + #positive", "P^2 > #positive", "1/P < #positive", "log(P) < 1", "P + 1/P > 2.5", "sqrt(P) < 1.5", "P/(1 + P) > #unit"],
    "real": ["P > 0", "P < #positive", "-1 < P < #positive", "abs(P) > #unit", "P^2 < #positive", "P^2 > #unit", "P^3 > -#unit", "exp(P) < #positive", "P * (P - 1) > 0", "sin(P) > 0", "1/P < 2"],
    "count": ["P >= 1", "P <= #size", "P != #count", "P^2 < 10"],
    "size": ["P >= 2", "P < 4", "P != #size"],
    "two": ["P < Q", "P < Q", "P > Q", "P + Q < 1 + #unit", "P * Q < #unit", "P < #positive * Q", "abs(P - Q) > 0.2", "P^2 + Q^2 < 2", "P <= Q and Q < 3"],
}  # fmt: skip
EXPRESSIONS = {
    "unit": ["1 - P", "P/(1 - P)", "log(P)", "P^2", "1/P", "P * (1 - P)", "abs(P - 1/2)"],
    "chance": ["1 - P", "2 * P"],
    "positive": ["1/P", "log(P)", "sqrt(P)", "P^2", "P/(1 + P)", "exp(-P)"],
    "real": ["-P", "2 * P + 1", "P^2", "abs(P)", "exp(P)", "P^3", "1/P", "P * (P > 0)"],
    "count": ["P^2", "(P - 2)^2", "1/(P + 1)", "(-1)^P", "log(1 + P)"],
    "size": ["1/P", "log(P)", "sqrt(P)"],
    "two": ["P + Q", "P - Q", "P * Q", "P/Q", "P/(1 + Q^2)", "(P < Q)", "log(1 + P^2) + log(1 + Q^2)"],
}

# For each kind of datum: the values that it takes, and its distributions.
DATA = {
    "binary": (["0", "1", "1"], ["Bernoulli($chance)", "Bernoulli($unit)", "Binomial(1, $unit)"]),
    "successes": (["0", "1", "2", "3", "5"], ["Binomial(N, $unit)", "Binomial(N, $unit)", "Binomial(N, $chance)", "Binomial(N + $count, $unit)", "Binomial($count + 3, #unit)", "Mixture([$unit, 1 - $unit], [Binomial(N, $unit2), Binomial(N, #unit)])", "Hypergeometric(N, 4 + $count, 30 + $count)", "DirichletHypergeometric(N, 6, 40, #size)"]),
    "count": (
        ["0", "0", "1", "2", "2", "3", "7"],
        ["Poisson($positive)", "Poisson($positive)", "Poisson($rate)", "Geometric($unit)", "NegativeBinomial($positive, $unit)", "NegativeBinomial(#size, $unit)", "DiscreteUniform(0, 2 + $size)",
         "Truncated(Poisson($positive), 0, 7)", "Mixture([$unit, 1 - $unit], [Discrete([0], [1]), Poisson($positive)])", "Mass($unit^@, 0, 8)"],
    ),
    "category": (["1", "2", "2", "3"], ["Categorical(SHARES)", "Categorical(SHARES)", "DiscreteUniform(1, 2 + $size)", "Discrete([1, 2, 3, 2], [1, $positive, 1, #count])"]),
    "real": (
        ["0", "0", "1", "1", "-0.5", "0.3", "2", "-1.7", "0.1", "4"],
        ["Normal($real, sd=#positive)", "Normal($real, sd=#positive)", "Normal($real, sd=$positive)", "Normal($real, sd=0.1)", "Normal(#real, variance=$positive)", "Normal($real, precision=$positive)",
         "Cauchy($real, scale=$positive)", "Cauchy($real, scale=0.01)", "StudentT($positive, $real, scale=#positive)", "Logistic($real, scale=$positive)", "Uniform($real - 3, $real + 3)", "Uniform(-2, $positive)",
         "Truncated(Normal($real, sd=#positive), -2, 4)", "Mixture([$unit, 1 - $unit], [Normal($real, sd=1), Normal(#real, sd=#positive)])", "Density(exp(-abs(@ - $real)), -inf, inf)", "NoncentralT(2 + #size, $real)"],
    ),
    "positive": (
        ["1", "1", "0.5", "2", "2.5", "3", "0.2", "1.2", "7", "1", "2", "0"],
        ["Exponential(rate=$positive)", "Exponential(scale=$positive)", "Gamma($positive, rate=#positive)", "Gamma(#size, rate=$positive)", "Gamma($positive, scale=$positive2)", "InverseGamma($positive, scale=$positive2)",
         "LogNormal($real, sd=$positive)", "Weibull($positive, scale=#positive)", "Weibull(#size, scale=$positive)", "Uniform(0, $positive)", "Uniform(0, 2 + $positive)", "LogUniform(0.1, 3 + $positive)",
         "Truncated(Exponential(scale=$positive), 0.2, 7)", "Truncated(Normal($real, sd=1), 0, inf)", "Density(@^(-1 - $positive), 0.2, inf)", "FisherF(#size, 5, scale=$positive)",
         "Mixture([$unit, 1 - $unit], [Exponential(rate=$positive), Exponential(rate=#positive)])"],
    ),
    "unit": (
        ["0.2", "0.2", "0.5", "0.6", "0.9", "0.35", "0.5", "1"],
        ["Beta($positive, #positive)", "Beta($positive, $positive2)", "Beta($positive, 1)", "Uniform(0, $unit)", "Uniform($unit/2, 1)", "StretchedBeta($positive, #size)", "Density(1 + $rate * @, 0, 1)", "Density(exp(-$real * @), 0, 1)",
         "Truncated(Normal($real, sd=#unit), 0, 1)", "SampleCorrelation(4 + #size, 2 * $unit - 1)"],
    ),
}  # fmt: skip
# Three chances that sum to 1.
SHARES = [
    "SIMPLEX", "SIMPLEX", "SIMPLEX", "[$unit, (1 - $unit)/2, (1 - $unit)/2]", "[$unit^2, 2 * $unit * (1 - $unit), (1 - $unit)^2]",
    "[$unit, (1 - $unit) * $unit2, (1 - $unit) * (1 - $unit2)]", "[1, $positive, 2]/(3 + $positive)", "[0.2, 0.3, 0.5]",
]  # fmt: skip
