# Writes time.json: what fixest 0.14 gives for lags, Newey-West and Driscoll-Kraay. Run it from
# this folder.
suppressMessages({
  library(fixest)
  library(jsonlite)
})
setFixest_notes(FALSE)

calendars <- list(
  firms = c("firm", "year"), gaps = c("firm", "year"), states = c("state", "year"),
  macro = c(NA, "quarter")
)
model <- function(file, formula, weights = NULL, subset = NULL) as.list(environment())
models <- list(
  model("macro", "diff(log(consumption)) ~ lag(diff(log(dpi))) + diff(tbill, 4) + lead(unemp, 2)"),
  model("macro", "log(consumption) ~ log(dpi) + tbill", weights = "population"),
  model("firms", "log(emp) ~ lag(log(emp)) + log(wage) + lag(log(wage), 2) + diff(capital)"),
  model("firms", "log(emp) ~ lag(log(wage)) + log(capital) | firm + year", weights = "capital"),
  model("firms", "diff(log(emp)) ~ diff(log(wage)) + lag(output) | sector", subset = "year > 1978"),
  model("firms", "diff(log(emp)) ~ diff(log(wage)) | year | lag(diff(log(emp))) ~ lag(log(emp), 2)"),
  model("gaps", "log(emp) ~ log(wage) + log(capital)"),
  model("gaps", "log(emp) ~ lag(log(wage), 2) + diff(capital)", weights = "output"),
  model("gaps", "log(emp) ~ log(wage) + log(capital) | firm", weights = "capital"),
  model("states", "log(gsp) ~ lag(log(pcap)) + log(emp) + lead(unemp) | state + year"),
  model("states", "log(gsp) ~ log(pcap) + factor(region)"),
  model("states", "log(gsp) ~ unemp | state | log(emp) ~ lag(log(emp)) + lag(unemp, 2)", weights = "pc")
)

# fixest does not nest its operators, so each call is made a column of the panel, innermost first.
with_columns <- function(node, held) {
  if (!is.call(node)) return(node)
  node[-1] <- lapply(node[-1], with_columns, held)
  operator <- c(lag = "l", lead = "f", diff = "d")[as.character(node[[1]])]
  if (is.na(operator)) return(node)
  name <- paste0("v", ncol(held$data))
  data <- cbind(held$data, argument = eval(node[[2]], held$data), row = seq_len(nrow(held$data)))
  periods <- if (length(node) > 2) node[[3]] else 1
  asked <- as.formula(sprintf("row ~ %s(argument, %d)", operator, periods))
  fit <- feols(asked, data, panel.id = held$calendar)
  held$data[[name]] <- NA
  held$data[[name]][obs(fit)] <- model.matrix(fit)[, 2]
  as.name(name)
}

answers <- function(m) {
  held <- new.env()
  held$data <- cbind(read.csv(file.path("data", paste0(m$file, ".csv"))), one = 1)
  calendar <- calendars[[m$file]]
  held$calendar <- ifelse(is.na(calendar), "one", calendar)
  formula <- eval(with_columns(str2lang(m$formula), held))
  data <- if (is.null(m$subset)) held$data else held$data[eval(str2lang(m$subset), held$data), ]
  weights <- if (!is.null(m$weights)) data[[m$weights]]
  fit <- feols(formula, data,
    weights = weights, panel.id = held$calendar, fixef.rm = "singletons", fixef.tol = 1e-11
  )
  last <- order(startsWith(names(coef(fit)), "fit_"))
  plain <- ssc(K.adj = FALSE, G.adj = FALSE)
  under <- function(vcov, ssc = NULL) coeftable(fit, vcov = vcov, ssc = ssc, vcov_fix = FALSE)[last, ]
  c(m[!vapply(m, is.null, TRUE)], list(
    unit = if (is.na(calendar[1])) NA else calendar[1], time = calendar[2], nobs = nobs(fit),
    params = I(unname(coef(fit)[last])),
    lags = lapply(c(1, 3), function(lags) list(
      lags = lags, HAC = I(unname(under(NW(lags), plain)[, 2])),
      DK = I(unname(under(DK(lags))[, 2])), DK_p = I(unname(under(DK(lags))[, 4]))
    ))
  ))
}

lines <- vapply(models, function(m) toJSON(answers(m), digits = NA, auto_unbox = TRUE), "")
writeLines(c("[", paste(lines, collapse = ",\n"), "]"), "time.json")
