# Writes instruments.json: two-stage least squares by AER 1.2's ivreg. Run it from this folder.
# What ivreg does not offer is worked from its definition, with lm and sandwich.
suppressMessages({
  library(AER)
  library(clubSandwich)
  library(jsonlite)
})
invisible(Sys.setlocale("LC_COLLATE", "C"))

model <- function(file, response, exogenous, instrumented, instruments, cluster, weights = NULL) as.list(environment())
parents <- "meducation + feducation"
models <- list(
  model("cigarettes", "log(packs)", "log(income)", "log(price)", "sales_tax", "state"),
  model("cigarettes", "log(packs)", "log(income) + factor(year)", "log(price)", "sales_tax + excise", "state"),
  model("cigarettes", "log(packs)", "log(income)", "log(price)", "sales_tax + excise", "state", "population"),
  model("mroz", "log(wage)", "experience + I(experience^2)", "education", parents, "age"),
  model("mroz", "log(wage)", "1", "education", "factor(feducation > 9) + city", "age"),
  model("mroz", "log(wage)", "city", "education + experience", paste(parents, "+ heducation + age"), "age"),
  model("mroz", "log(wage)", "age", "education + education:age", "heducation + heducation:age", "age"),
  model("mroz", "log(wage)", "0 + city + age", "education", parents, "age"),
  model("mroz", "hours", "education + age", "log(wage)", "experience + I(experience^2)", "age")
)

answers <- function(m) {
  data <- na.omit(read.csv(file.path("data", paste0(m$file, ".csv"))))
  data$w <- w <- if (is.null(m$weights)) rep(1, nrow(data)) else data[[m$weights]]
  formula <- as.formula(with(m, paste(response, "~", exogenous, "+", instrumented, "|", exogenous, "+", instruments)))
  fit <- if (is.null(m$weights)) ivreg(formula, data = data, x = TRUE) else ivreg(formula, data = data, weights = w, x = TRUE)
  x <- fit$x$regressors
  z <- fit$x$instruments
  endogenous <- setdiff(colnames(x), colnames(z))
  excluded <- which(!colnames(z) %in% colnames(x))
  groups <- data[[m$cluster]]
  covariances <- list(
    classical = vcov,
    HC0 = function(f) vcovHC(f, "HC0"),
    HC1 = function(f) vcovHC(f, "HC1"),
    HC2 = function(f) vcovHC(f, "HC2"),
    HC3 = function(f) vcovHC(f, "HC3"),
    HAC = function(f) NeweyWest(f, lag = 3, prewhite = FALSE),
    cluster = function(f) vcovCL(f, groups, type = "HC1")
  )
  if (!is.null(m$weights)) covariances[c("HC2", "HC3")] <- NULL # ivreg's leverages ignore the weights

  excluded_f <- function(response, covariance) {
    stage <- lm(response ~ 0 + z, weights = w)
    b <- coef(stage)[excluded]
    drop(b %*% solve(covariance(stage)[excluded, excluded], b)) / length(b)
  }
  conditional_f <- function(name, covariance) {
    rest <- ivreg.fit(x[, colnames(x) != name], x[, name], z, weights = w)$residuals
    excluded_f(rest, covariance) * length(excluded) / (length(excluded) - length(endogenous) + 1)
  }
  hansen_j <- function(kind) {
    scores <- z * w * residuals(fit)
    s <- crossprod(if (kind == "cluster") rowsum(scores, groups) else scores)
    for (lag in seq_len(3 * (kind == "HAC"))) {
      lagged <- crossprod(head(scores, -lag), tail(scores, -lag))
      s <- s + (1 - lag / 4) * (lagged + t(lagged))
    }
    zx <- crossprod(z * w, x)
    zy <- crossprod(z * w, fit$y)
    g <- zy - zx %*% solve(t(zx) %*% solve(s, zx), t(zx) %*% solve(s, zy))
    drop(t(g) %*% solve(s, g))
  }
  # The ends of the 95% Anderson-Rubin set that lie within 50 standard errors of the estimate.
  set_ends <- function(kind, covariance) {
    df <- if (kind == "cluster") length(unique(groups)) - 1 else nrow(z) - ncol(z)
    excess <- function(b) excluded_f(fit$y - b * x[, endogenous], covariance) - qf(0.95, length(excluded), df)
    grid <- coef(fit)[endogenous] + sqrt(vcov(fit)[endogenous, endogenous]) * sinh(seq(-4.6, 4.6, length.out = 41))
    changes <- which(diff(sign(sapply(grid, excess))) != 0)
    vapply(changes, function(i) uniroot(excess, grid[i + 0:1], tol = 1e-13)$root, 0)
  }

  under <- function(kind) {
    covariance <- covariances[[kind]]
    shown <- summary(fit, vcov. = if (kind != "classical") covariance, diagnostics = TRUE)
    checks <- shown$diagnostics
    last <- nrow(checks)
    single <- length(endogenous) == 1
    first <- lm(x[, endogenous[1]] ~ 0 + z, weights = w)
    list(
      se = I(unname(shown$coefficients[, 2])), f = shown$waldtest[1],
      first_stage_f = I(unname(checks[seq_along(endogenous), 3])), wu_hausman = checks[last - 1, 3],
      sargan = if (kind == "classical" || checks[last, 1] == 0) checks[last, 3] else hansen_j(kind),
      p = if (kind == "classical") I(unname(checks[, 4])),
      conditional_f = if (!single) I(unname(sapply(endogenous, conditional_f, covariance))),
      anderson_rubin = if (single) excluded_f(fit$y, covariance),
      ends = if (single) I(set_ends(kind, covariance)),
      first_params = I(unname(coef(first))), first_se = I(unname(sqrt(diag(covariance(first)))))
    )
  }
  few <- if (is.null(m$weights)) coef_test(fit, "CR2", cluster = groups)
  list(
    file = m$file, formula = with(m, paste(response, "~", exogenous, "|", instrumented, "~", instruments)),
    weights = m$weights, cluster = m$cluster, nobs = nobs(fit), terms = I(colnames(x)), params = I(unname(coef(fit))),
    sigma = fit$sigma, r2 = summary(fit)$r.squared, adjusted = summary(fit)$adj.r.squared,
    residuals = I(unname(head(residuals(fit), 8))), CR2 = if (!is.null(few)) list(se = I(few$SE), p = I(few$p_Satt)),
    under = sapply(names(covariances), under, simplify = FALSE)
  )
}

lines <- sapply(models, function(m) toJSON(answers(m), auto_unbox = TRUE, digits = I(13), na = "null", null = "null"))
writeLines(c("[", paste0(lines, c(rep(",", length(lines) - 1), "")), "]"), "instruments.json")
