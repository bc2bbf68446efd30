# Writes few_clusters.json: what clubSandwich gives for CR2, and the jackknife by fitting again.
# Run it from this folder.
suppressMessages({
  library(AER)
  library(clubSandwich)
  library(jsonlite)
})
invisible(Sys.setlocale("LC_COLLATE", "C"))

# `dummies` is the same model in R's terms, where `formula` absorbs effects or has instruments.
model <- function(file, formula, cluster, weights = NULL, frequencies = NULL, dummies = formula,
                  terms = NULL) as.list(environment())
models <- list(
  model("cars", "mpg ~ wt + hp", "carb"),
  model("cars", "mpg ~ wt + hp", "carb", weights = "qsec"),
  model("cars", "mpg ~ 0 + wt + qsec", "carb"),
  model("air", "log(ozone) ~ solar + wind * temp", "day"),
  model("air", "ozone ~ wind + I(wind^2)", "month", weights = "temp"),
  model("chicks", "weight ~ Time * Diet", "Chick"),
  model("chicks", "weight ~ Time + I(Time^2) + Chick", "Chick"),
  model("chicks", "weight ~ Time + I(Time^2) + Chick", "Chick", weights = "weight"),
  model("wages", "log(wage) ~ age + I(age^2) + edu * sex", "firm", "w"),
  model("wages", "wage ~ tenure + sex", "year", frequencies = "f"),
  model("wages", "wage ~ age + sex", "year", "w", "f")
)
absorbing <- function(effects, cluster, weights = NULL) {
  terms <- c("I(log(wage) - 3)", "log(capital)")
  start <- paste("log(emp) ~", paste(terms, collapse = " + "))
  # With no intercept and the wage centred, clubSandwich's zero eigenvalues stay below its threshold of 1e-12.
  dummies <- paste(c(start, "0", sprintf("factor(%s)", effects)), collapse = " + ")
  formula <- paste(start, "|", paste(effects, collapse = " + "))
  model("firms", formula, cluster, weights, dummies = dummies, terms = terms)
}
absorbed <- list(
  absorbing("firm", "firm"), absorbing("firm", "sector"), absorbing("year", "sector"),
  absorbing(c("firm", "year"), "firm"), absorbing(c("firm", "year"), "sector"),
  absorbing(c("firm", "year"), "sector", "output"), absorbing("sector", "sector", "output"),
  absorbing(c("firm", "year"), "year")
)
instrumenting <- function(formula, dummies, terms, weights = NULL) {
  model("firms", formula, "sector", weights, dummies = dummies, terms = terms)
}
instrumented <- list(
  instrumenting("emp ~ wage | capital ~ output + year", "emp ~ wage + capital | wage + output + year", c("(Intercept)", "wage", "capital")),
  instrumenting("emp ~ wage | capital ~ output + year", "emp ~ wage + capital | wage + output + year", c("(Intercept)", "wage", "capital"), "wage"),
  instrumenting(
    "emp ~ wage | firm + year | capital ~ output",
    "emp ~ wage + capital + factor(firm) + factor(year) | wage + output + factor(firm) + factor(year)", c("wage", "capital")
  )
)

rows_of <- function(m) {
  data <- read.csv(file.path("data", paste0(m$file, ".csv")), na.strings = c("", "NA"))
  used <- c(all.vars(as.formula(m$dummies)), m$cluster, m$weights, m$frequencies)
  data <- data[complete.cases(data[used]), ]
  if (!is.null(m$frequencies)) data <- data[rep(seq_len(nrow(data)), data[[m$frequencies]]), ]
  data
}
fit_to <- function(m, data) {
  fitter <- if (grepl("|", m$dummies, fixed = TRUE)) AER::ivreg else lm
  do.call(fitter, c(list(as.formula(m$dummies), data = data), if (!is.null(m$weights)) list(weights = data[[m$weights]])))
}

answer <- function(m) {
  data <- rows_of(m)
  fit <- fit_to(m, data)
  labels <- data[[m$cluster]]
  all <- names(coef(fit))
  terms <- if (is.null(m$terms)) all else m$terms
  cr2 <- vcovCR(fit, labels, "CR2")
  each <- conf_int(fit, cr2, coefs = terms, p_values = TRUE)[terms, ]
  joint <- function(tested) {
    test <- Wald_test(fit, diag(length(all))[match(tested, all), , drop = FALSE], cr2, test = "HTZ")
    list(statistic = test$Fstat, df = test$df_denom, p_value = test$p_val)
  }
  slopes <- setdiff(terms, "(Intercept)")
  # A combination of all the coefficients, as a prediction is.
  combination <- t(ifelse(all %in% terms, match(all, terms), 0))
  combined <- Wald_test(fit, combination, cr2, test = "HTZ")
  # The jackknife fits again without each cluster. Under 2SLS it keeps the first stage, as clubSandwich does.
  clusters <- unique(labels)
  x <- if (inherits(fit, "ivreg")) model.matrix(fit, "projected") else model.matrix(fit)
  x <- x[, c(setdiff(all, slopes), slopes)]
  x[abs(x) < 1e-9] <- 0 # a projected dummy has rounding where it should be zero
  w <- if (is.null(m$weights)) rep(1, nrow(x)) else data[[m$weights]]
  moves <- sapply(clusters, function(g) {
    kept <- labels != g
    lm.wfit(x[kept, ], residuals(fit)[kept], w[kept])$coefficients[terms]
  })
  cr3 <- tcrossprod(moves) * (length(clusters) - 1) / length(clusters)
  if (!anyNA(moves) && is.null(m$terms)) {
    stopifnot(all.equal(c(cr3), c(vcovCR(fit, labels, "CR3")) * (1 - 1 / length(clusters))))
  }
  own_dummies <- m$cluster %in% all.vars(as.formula(m$formula)) && is.null(m$terms)
  if (own_dummies) {
    moves <- sapply(clusters, function(g) coef(fit_to(m, data[labels != g, ]))[2:3] - coef(fit)[2:3])
    cr3 <- tcrossprod(moves) * (length(clusters) - 1) / length(clusters)
  }
  c(m[c("file", "formula", "cluster", "weights", "frequencies")], list(
    terms = I(terms), bse = I(each$SE), df = I(each$df), pvalues = I(each$p_val),
    conf_int = cbind(each$CI_L, each$CI_U), first_two = joint(slopes[1:2]),
    overall = if (!own_dummies) joint(slopes),
    combined = list(statistic = combined$Fstat, df = combined$df_denom),
    jackknife = as.list(sqrt(diag(cr3)))
  ))
}

lines <- sapply(c(models, absorbed, instrumented), function(m) {
  toJSON(answer(m), auto_unbox = TRUE, digits = I(12), na = "null", null = "null")
})
writeLines(c("[", paste0(lines, c(rep(",", length(lines) - 1), "")), "]"), "few_clusters.json")
