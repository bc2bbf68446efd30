# Writes serial_bounds.json. Run it from this folder.
suppressMessages({
  library(plm)
  library(jsonlite)
})

# The Durbin-Watson bounds, from their definition (Durbin and Watson, 1950): the quantiles of
# sum(v z^2) / sum(z^2), where v are the lowest or the highest eigenvalues of the differencing
# matrix that a design can leave. The distribution is Imhof's (1961) integral.
chance_below <- function(d, values) {
  integrand <- Vectorize(function(u) {
    weights <- (values - d) * u
    sin(sum(atan(weights)) / 2) / (u * exp(sum(log1p(weights^2)) / 4))
  })
  0.5 - integrate(integrand, 0, Inf, rel.tol = 1e-11, subdivisions = 5000)$value / pi
}
bounds <- function(n, predictors, level) {
  values <- sort(eigen(crossprod(diff(diag(n))), symmetric = TRUE)$values)[-1]
  critical <- function(v) {
    uniroot(function(d) chance_below(d, v) - level, range(v) + c(1e-3, -1e-3), tol = 1e-12)$root
  }
  left <- n - predictors - 1
  list(
    n = n, predictors = predictors, level = level,
    lower = critical(head(values, left)), upper = critical(tail(values, left))
  )
}
cases <- Map(
  bounds, c(6, 10, 15, 20, 30, 50, 100, 20, 50, 200), c(1, 1, 1, 2, 3, 4, 5, 1, 2, 10),
  c(rep(0.05, 7), 0.01, 0.01, 0.025)
)

# Autocorrelation under unit effects. plm has the panel Durbin-Watson statistic. None of its tests
# is the corrected one, so that is worked here from lm's residuals, with dense matrices: a unit's
# u'Lu, less s^2 tr(LM), where L lags and M takes off the unit's weighted mean.
under_effects <- function(file, formula, unit, order, weights = NULL) {
  data <- read.csv(file.path("data", paste0(file, ".csv")))
  data <- na.omit(data[c(all.vars(as.formula(formula)), unit, "year", weights)])
  data <- data[ave(data$year, data[[unit]], FUN = length) > 1, ]
  data$w <- if (is.null(weights)) 1 else data[[weights]]
  dummies <- as.formula(sprintf("%s + factor(%s)", formula, unit))
  data$u <- sqrt(data$w) * resid(lm(dummies, data, weights = w))
  sums <- do.call(rbind, lapply(split(data, data[[unit]]), function(own) {
    lags <- lapply(seq_len(order), function(k) outer(own$year, own$year, "-") == k)
    if (nrow(own) < 3 || !any(unlist(lags))) return(NULL)
    M <- diag(nrow(own)) - tcrossprod(sqrt(own$w)) / sum(own$w)
    s2 <- sum(own$u^2) / (nrow(own) - 1)
    vapply(lags, function(L) drop(own$u %*% L %*% own$u) - s2 * sum(diag(L %*% M)), 0)
  }))
  test <- if (order == 1) anova(lm(drop(sums) ~ 0), lm(drop(sums) ~ 1)) else anova(lm(sums ~ 1))
  test <- if (order == 1) test[2, ] else test[1, ]
  within <- plm(as.formula(formula), data, index = c(unit, "year"), model = "within")
  Filter(Negate(is.null), list(
    file = file, formula = paste(formula, "|", unit), time = "year", unit = unit, order = order,
    weights = weights, statistic = test[[if (order == 1) "F" else "approx F"]], p = test$`Pr(>F)`,
    durbin_watson = if (is.null(weights) && file != "gaps") unname(pbnftest(within)$statistic)
  ))
}
labour <- "log(emp) ~ log(wage) + log(capital)"
panels <- list(
  under_effects("states", "log(gsp) ~ log(pcap) + log(emp)", "state", 1),
  under_effects("firms", labour, "firm", 2),
  under_effects("gaps", labour, "firm", 1, "output"),
  under_effects("gaps", labour, "firm", 3)
)
write_json(list(bounds = cases, panels = panels), "serial_bounds.json", digits = NA, auto_unbox = TRUE)
