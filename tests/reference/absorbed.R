# Writes absorbed.json: what fixest 0.14 gives for absorbed effects. Run it from this folder.
suppressMessages({
  library(fixest)
  library(jsonlite)
})
invisible(Sys.setlocale("LC_COLLATE", "C"))
setFixest_notes(FALSE)

# `exact` asks fixest to count the effects' true rank, where they fall into unconnected sets.
model <- function(file, formula, clusters, weights = NULL, exact = FALSE) as.list(environment())
labour <- "log(emp) ~ log(wage) + log(capital) + log(output)"
output <- "log(gsp) ~ log(pcap) + log(pc) + log(emp) + unemp"
models <- list(
  model("firms", paste(labour, "| firm"), list("firm", "sector", "year")),
  model("firms", paste(labour, "| firm + year"), list("firm", "sector", c("firm", "year"))),
  model("firms", paste(labour, "| firm + year"), list("firm", "year"), weights = "capital"),
  model("firms", "log(emp) ~ log(wage) + log(capital) | firm + sector:year", list("firm"), exact = TRUE),
  model("firms", "log(emp) ~ log(wage) * log(capital) + factor(year) | firm", list("firm")),
  model("firms", "emp ~ wage + I(wage^2) + offset(capital) | year + firm", list("firm")),
  model("gaps", paste(labour, "| firm"), list("firm", "year")),
  model("gaps", paste(labour, "| firm + year"), list("firm", c("firm", "year")), weights = "capital"),
  model("gaps", "log(emp) ~ log(wage) + log(capital) | firm + sector:year", list("firm"), exact = TRUE),
  model("states", paste(output, "| state + year"), list("state", "region", c("state", "year"))),
  model("states", paste(output, "| region + year"), list("state"), weights = "emp"),
  model("wages", "log(wage) ~ age + tenure + sex | firm + year + edu", list("firm", "year"), weights = "w")
)

answers <- function(m) {
  data <- read.csv(file.path("data", paste0(m$file, ".csv")), na.strings = c("", "NA"))
  # fixest writes a combination of effects with ^.
  formula <- as.formula(sub("sector:year", "sector^year", m$formula))
  weights <- if (!is.null(m$weights)) data[[m$weights]]
  fit <- feols(formula, data, weights = weights, fixef.rm = "singletons", fixef.tol = 1e-11)
  under <- function(vcov, exact = m$exact) {
    shown <- summary(fit, vcov = vcov, ssc = ssc(K.exact = exact, G.df = "conventional"), vcov_fix = FALSE)
    table <- coeftable(shown)
    list(
      se = I(unname(table[, 2])), p = I(unname(table[, 4])), df = degrees_freedom(shown, "t"),
      f = wald(shown, print = FALSE)$stat
    )
  }
  clustered <- lapply(m$clusters, function(by) {
    c(list(cluster = I(by)), under(as.formula(paste("~", paste(by, collapse = "+"))), exact = FALSE))
  })
  list(
    file = m$file, formula = m$formula, weights = m$weights, nobs = nobs(fit),
    params = I(unname(coef(fit))), r2 = unname(r2(fit, "r2")), within = unname(r2(fit, "wr2")),
    adjusted = if (!m$exact) unname(r2(fit, "ar2")), fitted = I(head(fitted(fit), 8)),
    classical = under("iid"), HC1 = under("hetero"), clustered = clustered
  )
}

lines <- sapply(models, function(m) toJSON(answers(m), auto_unbox = TRUE, digits = I(14), na = "null", null = "null"))
writeLines(c("[", paste0(lines, c(rep(",", length(lines) - 1), "")), "]"), "absorbed.json")
