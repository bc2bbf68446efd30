# Writes hypotheses.json: car's delta method, tests of whole terms, and p.adjust. Run it from this folder.
suppressMessages({
  library(car)
  library(sandwich)
  library(jsonlite)
})
invisible(Sys.setlocale("LC_COLLATE", "C"))
cars <- read.csv("data/cars.csv")

# `text` is the restriction as slopewise takes it, and `g` the same in b1, b2 and so on.
delta <- function(formula, text, g, vcov = "classical") {
  fit <- lm(as.formula(formula), cars)
  b <- setNames(coef(fit), paste0("b", seq_along(coef(fit))))
  found <- deltaMethod(b, g, vcov. = if (vcov == "classical") vcov(fit) else vcovHC(fit, vcov))
  list(formula = formula, text = text, vcov = vcov, estimate = found$Estimate, std_error = found$SE)
}
whole <- function(formula, terms, smaller) {
  table <- anova(lm(as.formula(smaller), cars), lm(as.formula(formula), cars))
  list(formula = formula, terms = I(terms), statistic = table$F[2], df = c(table$Df[2], table$Res.Df[2]), p_value = table$`Pr(>F)`[2])
}
many <- "mpg ~ disp + hp + drat + wt + qsec + vs + gear + carb"
p <- unname(coef(summary(lm(as.formula(many), cars)))[, 4])

answers <- list(
  delta = list(
    delta("mpg ~ am", "am[manual] / const", "b2 / b1"),
    delta("mpg ~ am", "(const + am[manual]) / const - 1", "(b1 + b2) / b1 - 1", "HC3"),
    delta("mpg ~ hp + I(hp^2)", "-hp / (2 * I(hp^2))", "-b2 / (2 * b3)"),
    delta("mpg ~ hp + I(hp^2)", "const - (hp)^2 / (4 * hp^2)", "b1 - b2^2 / (4 * b3)", "HC1"),
    delta("log(mpg) ~ wt + am", "100 * (exp(am[manual]) - 1)", "100 * (exp(b3) - 1)"),
    delta("mpg ~ wt + log(wt) + qsec", "log(wt) * log(qsec) / sqrt(const)", "b3 * log(b4) / sqrt(b1)"),
    delta("mpg ~ wt + qsec", "const^qsec + log10(abs(wt)) * 2^wt", "b1^b3 + log10(-b2) * 2^b2")
  ),
  terms = list(
    whole("mpg ~ wt * cyl", c("cyl", "cyl:wt"), "mpg ~ wt"),
    whole("mpg ~ poly(hp, 3) + wt", "poly(hp, 3)", "mpg ~ wt"),
    whole("mpg ~ wt + cyl * factor(gear)", c("factor(gear)", "cyl:gear"), "mpg ~ wt + cyl")
  ),
  adjusted = list(formula = many, holm = p.adjust(p, "holm"), bh = p.adjust(p, "BH"), bonferroni = p.adjust(p, "bonferroni"))
)
writeLines(toJSON(answers, auto_unbox = TRUE, digits = I(14), pretty = TRUE), "hypotheses.json")
