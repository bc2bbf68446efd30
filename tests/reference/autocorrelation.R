# Writes autocorrelation.json: lmtest's bgtest, and Prais-Winsten by the prais package 1.1.4. That
# takes no weights, gaps or instruments, so those cases whiten the rows by the Cholesky factor of
# each unit's whole correlation matrix, and use lm. Run it from this folder.
suppressMessages({
  library(lmtest)
  library(prais)
})

read <- function(file) read.csv(file.path("data", paste0(file, ".csv")))
numbers <- function(x) paste0("[", paste(sprintf("%.17g", x), collapse = ", "), "]")
record <- function(...) {
  fields <- Filter(Negate(is.null), list(...))
  values <- vapply(fields, function(x) if (is.character(x)) dQuote(x, FALSE) else numbers(x), "")
  paste0("{", paste0(dQuote(names(fields), FALSE), ": ", values, collapse = ", "), "}")
}

godfrey <- function(formula, order) {
  test <- bgtest(lm(as.formula(formula), read("macro")), order = order)
  record(formula = formula, order = order, statistic = test$statistic, p = test$p.value)
}

by_package <- function(file, formula, time, unit = NULL) {
  data <- read(file)
  frame <- model.frame(as.formula(formula), data) # its summary needs plain columns
  names(frame) <- paste0("v", seq_along(frame))
  plain <- reformulate(names(frame)[-1], "v1", attr(terms(frame), "intercept") == 1)
  capture.output(fit <- prais_winsten(
    plain, cbind(frame, data), c(unit, time), tol = 1e-13, max_iter = 2000
  ))
  table <- summary(fit)$coefficients
  record(
    file = file, formula = formula, time = time, unit = unit, rho = tail(fit$rho, 1),
    params = table[, 1], se = table[, 2]
  )
}

# `x` and `z` spell the regressors and instruments for R. The first `shown` coefficients are kept.
by_hand <- function(file, formula, time, unit, y, x, z = x, weights = NULL, shown = NULL) {
  data <- read(file)
  data <- data[complete.cases(data[unique(c(all.vars(y), all.vars(x), all.vars(z)))]), ]
  if (!is.null(shown)) data <- data[ave(data[[time]], data[[unit]], FUN = length) > 1, ]
  root <- if (is.null(weights)) 1 else sqrt(data[[weights]])
  y <- root * eval(y[[2]], data)
  x <- root * model.matrix(x, data)
  z <- root * model.matrix(z, data)
  units <- if (is.null(unit)) rep(1, nrow(data)) else data[[unit]]
  before <- match(paste(units, data[[time]] - 1), paste(units, data[[time]]))
  later <- which(!is.na(before))
  rho <- 0
  repeat {
    whitened <- function(values) {
      values <- as.matrix(values)
      for (rows in split(seq_along(units), units)) {
        correlations <- rho^abs(outer(data[[time]][rows], data[[time]][rows], "-"))
        values[rows, ] <- forwardsolve(t(chol(correlations)), values[rows, , drop = FALSE])
      }
      values
    }
    projected <- lm.fit(whitened(z), whitened(x))$fitted.values
    fit <- lm.fit(projected, whitened(y))
    e <- drop(y - x %*% fit$coefficients)
    found <- sum(e[later] * e[before[later]]) / sum(e[before[later]]^2)
    if (abs(found - rho) < 1e-13) break
    rho <- found
  }
  se <- sqrt(sum(whitened(e)^2) / fit$df.residual * diag(chol2inv(qr.R(fit$qr))))
  kept <- if (is.null(shown)) seq_along(se) else 1 + seq_len(shown)
  record(
    file = file, formula = formula, time = time, unit = unit, weights = weights, rho = rho,
    params = fit$coefficients[kept], se = se[kept]
  )
}

tests <- c(
  sapply(c(1, 2, 4, 12), godfrey, formula = "tbill ~ unemp + log(dpi)"),
  godfrey("unemp ~ 0 + tbill", 3)
)
labour <- "log(emp) ~ log(wage) + log(capital)"
inputs <- ~ log(wage) + log(capital)
fits <- c(
  by_package("macro", "log(consumption) ~ log(dpi) + tbill", "quarter"),
  by_package("macro", "tbill ~ 0 + unemp + log(dpi)", "quarter"),
  by_package("firms", labour, "year", "firm"),
  by_package("states", "unemp ~ log(pcap) + log(emp) + factor(region)", "year", "state"),
  by_hand("macro", "tbill ~ unemp", "quarter", NULL, ~tbill, ~unemp, weights = "population"),
  by_hand("gaps", labour, "year", "firm", ~ log(emp), inputs),
  by_hand("gaps", labour, "year", "firm", ~ log(emp), inputs, weights = "output"),
  by_hand("gaps", paste(labour, "| firm"), "year", "firm", ~ log(emp),
    ~ log(wage) + log(capital) + factor(firm), weights = "output", shown = 2),
  by_hand("states", "unemp ~ log(pcap) + factor(year) | state", "year", "state", ~unemp,
    ~ log(pcap) + factor(year) + state, shown = 17),
  by_hand("states", "unemp ~ log(pcap) | log(emp) ~ log(gsp) + log(pc)", "year", "state", ~unemp,
    ~ log(pcap) + log(emp), ~ log(pcap) + log(gsp) + log(pc)),
  by_hand("states", "unemp ~ log(pcap) | state | log(emp) ~ log(gsp)", "year", "state", ~unemp,
    ~ log(pcap) + log(emp) + state, ~ log(pcap) + log(gsp) + state, shown = 2)
)
joined <- function(lines) paste(lines, collapse = ",\n")
writeLines(c('{"godfrey": [', joined(tests), '], "prais": [', joined(fits), "]}"), "autocorrelation.json")
