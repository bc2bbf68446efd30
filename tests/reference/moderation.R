# Writes moderation.json: pairs of means, Johnson-Neyman bounds, mediation and calibration.
# Run it from this folder.
suppressMessages({
  library(emmeans)
  library(sandwich)
  library(jsonlite)
})
invisible(Sys.setlocale("LC_COLLATE", "C"))
cars <- read.csv("data/cars.csv")
air <- read.csv("data/air.csv")
covariance <- function(fit, vcov) if (vcov == "classical") vcov(fit) else vcovHC(fit, vcov)

pairwise <- function(adjust, vcov = "classical") {
  fit <- lm(ozone ~ factor(month) + wind, air)
  means <- emmeans(fit, "month", vcov. = covariance(fit, vcov))
  found <- summary(pairs(means, reverse = TRUE, adjust = adjust), infer = TRUE)
  list(adjust = adjust, vcov = vcov, contrast = gsub("month", "", found$contrast), estimate = found$estimate,
       std_error = found$SE, p_value = found$p.value, conf_low = found$lower.CL, conf_high = found$upper.CL)
}

original <- function() {
  fit <- lm(log(ozone) ~ factor(month) + wind, air)
  found <- summary(emmeans(fit, "month"), type = "response")
  list(response = found$response, std_error = found$SE, conf_low = found$lower.CL,
       conf_high = found$upper.CL, smearing = mean(exp(resid(fit))))
}

moderated <- function(x, by, vcov = "classical", alpha = 0.05) {
  fit <- lm(reformulate(paste(x, "*", by), "mpg"), cars)
  b <- coef(fit)[c(2, 4)]
  v <- covariance(fit, vcov)
  q <- outer(b, b) - qt(alpha / 2, df.residual(fit))^2 * v[c(2, 4), c(2, 4)]
  roots <- polyroot(c(q[1, 1], 2 * q[1, 2], q[2, 2]))
  at <- setNames(list(mean(cars[[by]]) + sd(cars[[by]]) * (-1:1)), by)
  slopes <- summary(emtrends(fit, by, var = x, at = at, vcov. = v))
  list(x = x, by = by, vcov = vcov, alpha = alpha, bounds = I(sort(Re(roots[abs(Im(roots)) < 1e-8]))),
       estimate = slopes[[2]], std_error = slopes$SE)
}

mediated <- function() {
  rows <- na.omit(air[c("ozone", "temp", "wind", "solar", "day")])
  fits <- function(d) {
    list(lm(wind ~ temp + day, d), lm(solar ~ temp + day, d), lm(ozone ~ temp + day, d),
         lm(ozone ~ temp + day + wind + solar, d))
  }
  paths <- function(d) {
    s <- lapply(fits(d), function(fit) coef(summary(fit)))
    rbind(s[[1]]["temp", ], s[[2]]["temp", ], s[[4]][c("wind", "solar"), ], s[[3]]["temp", ], s[[4]]["temp", ])
  }
  effects <- function(d) {
    p <- unname(paths(d)[, 1])
    c(p[5], p[6], p[1:2] * p[3:4])
  }
  set.seed(1)
  draws <- replicate(4000, effects(rows[sample(nrow(rows), replace = TRUE), ]))
  p <- unname(paths(rows))
  list(nobs = nrow(rows), paths = p, estimate = effects(rows), std_error = apply(draws, 1, sd),
       conf_low = apply(draws, 1, quantile, 0.025), conf_high = apply(draws, 1, quantile, 0.975),
       sobel = sqrt((p[1:2, 1] * p[3:4, 2])^2 + (p[3:4, 1] * p[1:2, 2])^2))
}

calibrated <- function(formula, y, target, within) {
  fit <- lm(as.formula(formula), cars)
  gap <- function(x, j) predict(fit, data.frame(wt = x), interval = "prediction", level = 0.9)[j] - target
  list(formula = formula, y = y, figures = sapply(1:3, function(j) uniroot(gap, within, j = j, tol = 1e-13)$root))
}

write_json(list(
  pairs = c(lapply(c("tukey", "holm", "bonferroni", "none"), pairwise), list(pairwise("tukey", "HC3"))),
  original = original(),
  moderated = list(moderated("wt", "hp"), moderated("hp", "wt", "HC3", 0.01), moderated("drat", "qsec"),
                   moderated("qsec", "wt"), moderated("carb", "drat", "HC1", 1e-6)),
  mediated = mediated(),
  calibrated = list(calibrated("mpg ~ wt", 20, 20, c(0, 9)), calibrated("log(mpg) ~ log(wt)", 30, log(30), c(0.1, 9)),
                    calibrated("mpg ~ wt + I(wt^2)", 25, 25, c(0, 5)))
), "moderation.json", digits = NA, auto_unbox = TRUE)
