# R's splines, cuts and logic, on rows made here. Run here: Rscript preparing.R
library(splines)
invisible(Sys.setlocale("LC_COLLATE", "C"))

set.seed(1)
n <- 120
gaps <- function(x) replace(x, sample(n, 12), NA)
rows <- data.frame(
  x = round(rlnorm(n), 4), age = sample(18:90, n, TRUE), g = sample(c("a", "b", "c"), n, TRUE),
  w = round(runif(n, 0.5, 3), 2), a = gaps(round(rnorm(n), 3)), b = gaps(round(rnorm(n), 2)),
  heaped = sample(c(rep(5, 60), round(runif(60, 0, 10), 2))),
  spent = sample(c(rep(0, 50), round(rexp(70), 3)))
)
rows$y <- round(sin(rows$x) + rows$age / 40 + sqrt(rows$spent) + rnorm(n, sd = 0.3), 4)
write.csv(rows, "data/preparing.csv", row.names = FALSE, na = "")
new <- data.frame(x = c(-2, 0.01, 1, 3, 40), age = c(19, 30, 31, 50, 89), g = c("a", "b", "c", "a", "b"),
                  heaped = c(-1, 4.9, 5, 5.1, 12), spent = c(0, 0.01, 0.5, 2, 9))

model <- function(formula, weighted = FALSE, subset = NULL) {
  kept <- if (is.null(subset)) rows else rows[which(eval(parse(text = subset), rows)), ]
  kept$.w <- if (weighted) kept$w else 1
  fit <- lm(as.formula(formula), kept, weights = .w)
  at <- function(step) suppressWarnings(predict(fit, transform(kept, x = x + step)))
  predicted <- suppressWarnings(predict(fit, new, se.fit = TRUE))
  list(formula = formula, weighted = weighted, subset = subset, params = unname(coef(fit)),
       bse = unname(sqrt(diag(vcov(fit)))), fitted = unname(fitted(fit)),
       predicted = unname(predicted$fit), se = unname(predicted$se.fit),
       slope = mean(at(1e-6) - at(-1e-6)) / 2e-6)
}
models <- list(
  model("y ~ ns(x, df = 1)"), model("y ~ ns(x, df = 4) + g", TRUE), model("y ~ bs(x, df = 6)", TRUE),
  model("y ~ bs(x)"), model("y ~ bs(x, df = 4, degree = 1)"), model("y ~ bs(x, df = 7, degree = 5)"),
  model("y ~ ns(x, 3) * g"), model("y ~ ns(x, knots = c(0.5, 1, 2))"),
  model("y ~ ns(x, df = 4, Boundary.knots = c(0.3, 3))"),
  model("y ~ bs(x, knots = c(1, 1, 2), Boundary.knots = c(0, 50))"),
  model("y ~ x + ns(heaped, df = 5)"), model("y ~ x + bs(heaped, df = 7)"),
  model("y ~ ns(x, df = 3) + g", TRUE, "age >= 30 & (a > -1 | b > 0)"),
  model("y ~ x + cut(age, c(0, 30, 50, 100))"),
  model("y ~ x * cut(age, c(18, 31, 50, 90), right = FALSE, include.lowest = TRUE)")
)
# A knot on the boundary gives R a redundant column, so only the fitted values can be compared.
on_boundary <- lapply(c("y ~ bs(spent, df = 6)", "y ~ ns(spent, df = 4)"), function(formula) {
  list(formula = formula, fitted = unname(fitted(lm(as.formula(formula), rows))))
})

texts <- c(
  "a > 0 & b > 0", "a > 0 | b > 0", "!(a > 0) | is.na(b)", "a %in% c(0.1, -1) | g %in% c('a', 'c')",
  "!age %in% 20:40", "g >= 'b'", "ifelse(a > 0, b, NA)", "ifelse(is.na(a), 0, a)", "pmin(a, b, 0.5)",
  "ifelse(a > 0, 'up', ifelse(b > 0, g, NA))", "pmax(a, b, na.rm = TRUE)", "asinh(a)", "floor(a)",
  "ceiling(b)", "round(age / 2)", "round(b, 1)", "round(a, 2)", "round(age, -1)", "cut(age, 3)",
  "cut(a, c(-Inf, 0, 1))", "cut(age, c(18, 50, 90), include.lowest = TRUE)", "scale(a) + scale(b)",
  "cut(age, c(18, 50, 90), right = FALSE)", "cut(age, c(0, 50, 99), labels = c('young', 'old'))"
)
values <- sapply(texts, function(text) as.vector(eval(parse(text = text), rows)), simplify = FALSE)
values[["rowmean(a, b)"]] <- rowMeans(rows[c("a", "b")], na.rm = TRUE)
values[["rowmean(a, b, x, min=3)"]] <- rowMeans(rows[c("a", "b", "x")])

answers <- list(new = as.list(new), models = models, on_boundary = on_boundary, values = values)
writeLines(jsonlite::toJSON(answers, digits = I(13), auto_unbox = TRUE, na = "null", null = "null"),
           "preparing.json")
