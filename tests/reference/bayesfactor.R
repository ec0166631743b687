# Bayes factors of seeded ordinary inputs from R's BayesFactor (Morey and Rouder), as symbayes commands.
#   Rscript tests/reference/bayesfactor.R > tests/reference/bayesfactor.csv
suppressMessages(library(BayesFactor))
set.seed(2027)
say <- function(ln_bf, ...) cat(sprintf('"%s",%.12g\n', paste(...), ln_bf))
between <- function(lo, hi, places = 2) round(runif(1, lo, hi), places)
one_of <- function(x) x[[sample(length(x), 1)]]
ln_of <- function(bf) bf@bayesFactor$bf[1]
sides <- c("two-sided", "two-sided", "less", "greater")
range_of <- function(side, lo, centre, hi) switch(side, less = c(lo, centre), greater = c(centre, hi))
scales <- c("medium", "wide", "ultrawide")

cat("command,ln_bf10\n")
for (i in 1:80) {
  t <- between(-4, 4); n <- one_of(5:200); n2 <- one_of(c(0, one_of(5:200)))
  side <- one_of(sides); scale <- one_of(scales)
  say(ttest.tstat(t, n, n2, range_of(side, -Inf, 0, Inf), scale)$bf,
      "ttest --t", t, "--n", n, if (n2) paste("--n2", n2), "--alternative", side, "--scale", scale)
}
for (i in 1:40) {
  r <- between(-0.7, 0.7); n <- one_of(6:150); kappa <- one_of(c(1, 0.5, 0.25))
  x <- c(scale(rnorm(n))); y <- r * x + sqrt(1 - r^2) * c(scale(resid(lm(rnorm(n) ~ x))))
  say(ln_of(correlationBF(x, y, rscale = kappa)), "correlation --r", r, "--n", n, "--kappa", kappa)
}
for (i in 1:40) {
  r2 <- between(0.01, 0.7); p <- one_of(1:6); n <- one_of(15:200); scale <- one_of(scales)
  say(linearReg.R2stat(n, p, r2, scale)$bf, "regression --r2", r2, "--n", n, "--predictors", p, "--scale", scale)
}
for (i in 1:40) {
  f <- between(0.1, 9); groups <- one_of(2:7); n <- one_of(4:60); scale <- one_of(scales)
  say(oneWayAOV.Fstat(f, n, groups, scale)$bf, "anova --f", f, "--groups", groups, "--per-group", n, "--scale", scale)
}
for (i in 1:80) {
  plan <- one_of(c("rows", "columns", "joint", "poisson", "hypergeometric"))
  shape <- if (plan == "hypergeometric") c(2, 2) else sample(2:4, 2, TRUE)
  counts <- matrix(sample(1:40, prod(shape), TRUE), shape[1]); a <- one_of(c(1, 1, 2))
  type <- switch(plan, joint = "jointMulti", poisson = "poisson", hypergeometric = "hypergeom", "indepMulti")
  bf <- contingencyTableBF(counts, type, switch(plan, rows = "rows", columns = "cols"), a)
  say(ln_of(bf), "table --counts", paste(apply(counts, 1, paste, collapse = ","), collapse = ";"),
      "--plan", plan, "--concentration", a)
}
for (i in 1:20) {
  n <- one_of(10:200); p <- between(0.2, 0.8); k <- rbinom(1, n, p + between(-0.15, 0.15))
  say(ln_of(proportionBF(k, n, p)), "binomial", paste0(k, "/", n), "--null", p, "--prior logistic")
}
