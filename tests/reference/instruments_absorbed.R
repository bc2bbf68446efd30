# Writes instruments_absorbed.json: two-stage least squares by fixest 0.14. Run it from this folder.
suppressMessages({
  library(fixest)
  library(jsonlite)
})
setFixest_notes(FALSE)

model <- function(file, formula, clusters, weights = NULL) as.list(environment())
demand <- "log(packs) ~ log(income) | state + year | log(price) ~ sales_tax + excise"
models <- list(
  model("cigarettes", "log(packs) ~ log(income) | log(price) ~ sales_tax + excise", list("state")),
  model("cigarettes", demand, list("state")),
  model("cigarettes", demand, list("state"), weights = "population"),
  model("cigarettes", "log(packs) ~ 1 | state | log(price) ~ excise", list("state")),
  model("gaps", "log(emp) ~ log(wage) | firm + year | log(capital) ~ log(output)", list("firm", c("firm", "year"))),
  model("firms", "log(emp) ~ factor(year) | firm | log(capital) ~ log(output) + log(wage)", list("firm", "year")),
  model("states", "log(gsp) ~ log(pcap) | state + year | log(emp) + log(pc) ~ unemp + I(unemp^2) + pcap", list("state"))
)

answers <- function(m) {
  data <- read.csv(file.path("data", paste0(m$file, ".csv")), na.strings = c("", "NA"))
  weights <- if (!is.null(m$weights)) data[[m$weights]]
  fit <- feols(as.formula(m$formula), data, weights = weights, fixef.rm = "singletons", fixef.tol = 1e-11)
  statistic <- function(name) unlist(fitstat(fit, name))[[1]]
  under <- function(vcov) {
    shown <- function(f) summary(f, vcov = vcov, ssc = ssc(G.df = "conventional"), vcov_fix = FALSE)
    table <- coeftable(shown(fit))
    first_f <- function(first) {
      b <- coef(first)[fit$iv_inst_names_xpd]
      drop(b %*% solve(vcov(shown(first), vcov_fix = FALSE)[names(b), names(b)], b)) / length(b)
    }
    list(se = I(unname(table[, 2])), p = I(unname(table[, 4])), first_stage_f = I(unname(sapply(fit$iv_first_stage, first_f))))
  }
  clustered <- lapply(m$clusters, function(by) {
    c(list(cluster = I(by)), under(as.formula(paste("~", paste(by, collapse = "+")))))
  })
  plain <- is.null(weights) # fixest 0.14 does not weight these as it does the fit
  list(
    file = m$file, formula = m$formula, weights = m$weights, nobs = nobs(fit), terms = I(names(coef(fit))),
    params = I(unname(coef(fit))), residuals = I(head(resid(fit), 8)), wu_hausman = statistic("wh"),
    sargan = if (plain) statistic("sargan"), classical = under("iid"), HC1 = under("hetero"), clustered = clustered
  )
}

lines <- sapply(models, function(m) toJSON(answers(m), auto_unbox = TRUE, digits = I(13), na = "null", null = "null"))
writeLines(c("[", paste0(lines, c(rep(",", length(lines) - 1), "")), "]"), "instruments_absorbed.json")
