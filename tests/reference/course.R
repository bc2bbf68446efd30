# Writes course.json: the topics of a course, and selection, by lm, lmtest and car.
# Run it from this folder. The data are R's own: mtcars, cars, longley, LakeHuron and MASS's cement.
suppressMessages({
  library(lmtest)
  library(jsonlite)
})
data <- list(
  mtcars = transform(mtcars, gear = paste0("g", gear)),
  cars = cars,
  longley = setNames(longley, gsub("\\.", "_", names(longley))),
  huron = data.frame(level = as.numeric(LakeHuron), year = 1875:1972),
  cement = MASS::cement
)
data <- lapply(data, function(d) `rownames<-`(d, NULL))
fit <- function(name, formula, weights = NULL) {
  d <- data[[name]]
  do.call(lm, list(as.formula(formula), d, weights = if (!is.null(weights)) d[[weights]]))
}

serial <- function(name, formula) {
  sides <- c(greater = "greater", less = "less", `two-sided` = "two.sided")
  tests <- lapply(sides, function(side) {
    dwtest(fit(name, formula), alternative = side, exact = TRUE, iterations = 200)
  })
  list(data = name, formula = formula, d = unname(tests[[1]]$statistic),
       p = lapply(tests, function(test) test$p.value))
}

nested <- function(name, formula, other, weights = NULL, terms = NULL) {
  models <- list(fit(name, formula, weights), fit(name, other, weights))
  table <- do.call(anova, models[order(-sapply(models, df.residual))])
  list(data = name, formula = formula, weights = weights, terms = as.list(terms),
       df = c(table$Df[2], table$Res.Df[2]), sum_sq = c(table$`Sum of Sq`[2], table$RSS[2]),
       f = table$F[2], p = table$`Pr(>F)`[2])
}

influences <- function(name, formula, weights = NULL) {
  m <- fit(name, formula, weights)
  measures <- list(leverage = hatvalues, std_resid = rstandard, student_resid = rstudent,
                   cooks_d = cooks.distance)
  list(data = name, formula = formula, weights = weights,
       measures = lapply(measures, function(measure) unname(measure(m))))
}

# Every subset is fitted, and the best of each size is kept.
subsets <- function(name, response, terms) {
  chosen <- expand.grid(rep(list(c(FALSE, TRUE)), length(terms)))
  mse <- sigma(fit(name, paste(response, "~", paste(terms, collapse = " + "))))^2
  all <- do.call(rbind, apply(chosen, 1, function(used) {
    formula <- paste(response, "~", if (any(used)) paste(terms[used], collapse = " + ") else "1")
    m <- fit(name, formula)
    data.frame(formula, coefficients = m$rank, sse = deviance(m),
               adjr2 = summary(m)$adj.r.squared, cp = extractAIC(m, scale = mse)[2])
  }))
  all <- all[order(all$coefficients, all$sse), ]
  list(data = name, formula = paste(response, "~", paste(terms, collapse = " + ")),
       best = as.list(all[!duplicated(all$coefficients), ]))
}

# Efroymson's steps, by add1 and drop1.
by_f <- function(name, formula, method, enter, remove) {
  full <- fit(name, formula)
  m <- if (method == "backward") full else update(full, . ~ 1)
  steps <- list()
  repeat {
    out <- drop1(m, test = "F")[-1, ]
    can_add <- method != "backward" && m$rank < full$rank
    into <- if (can_add) add1(m, formula(full), test = "F")[-1, ]
    if (method != "forward" && any(out$`Pr(>F)` > remove)) {
      row <- out[which.max(out$`Pr(>F)`), ]; sign <- "-"
    } else if (any(into$`Pr(>F)` < enter)) {
      row <- into[which.min(into$`Pr(>F)`), ]; sign <- "+"
    } else break
    steps <- c(steps, list(list(term = rownames(row), f = row$`F value`, p = row$`Pr(>F)`)))
    m <- update(m, paste(". ~ .", sign, rownames(row)))
  }
  list(data = name, formula = formula, method = method, enter = enter, remove = remove, steps = steps)
}

hald <- "y ~ x1 + x2 + x3 + x4"
motor <- "mpg ~ wt + hp + gear + qsec + drat + disp + am"
write_json(list(
  data = lapply(data, as.list),
  serial = list(
    serial("cars", "dist ~ speed"), serial("cars", "dist ~ 0 + speed"), serial("cement", hald),
    serial("longley", "Employed ~ GNP + Unemployed + Population"), serial("mtcars", "mpg ~ wt + gear"),
    serial("huron", "level ~ year"), serial("cement", "y ~ 1")
  ),
  partial_f = list(
    nested("cement", hald, "y ~ x1 + x2", terms = c("x3", "x4")),
    nested("mtcars", "mpg ~ gear + wt", "mpg ~ wt", "qsec", "gear"),
    nested("mtcars", "mpg ~ wt * gear", "mpg ~ wt + gear", terms = "wt:gear"),
    nested("mtcars", "mpg ~ 0 + wt + qsec", "mpg ~ 0 + qsec", terms = "wt")
  ),
  lack_of_fit = list(
    nested("cars", "dist ~ speed", "dist ~ factor(speed)"),
    nested("cars", "dist ~ 0 + speed", "dist ~ factor(speed)"),
    nested("mtcars", "mpg ~ cyl + gear", "mpg ~ interaction(cyl, gear)", "wt")
  ),
  vif = list(data = "cement", formula = hald, vif = unname(car::vif(fit("cement", hald)))),
  influence = list(influences("cars", "dist ~ speed"), influences("mtcars", "mpg ~ wt + gear", "qsec")),
  subsets = list(
    subsets("cement", "y", paste0("x", 1:4)),
    subsets("mtcars", "mpg", c("wt", "hp", "gear", "qsec", "drat", "disp", "am"))
  ),
  by_f = list(
    by_f("cement", hald, "stepwise", 0.1, 0.1), by_f("cement", hald, "stepwise", 0.05, 0.1),
    by_f("cement", hald, "forward", 0.1, 1), by_f("cement", hald, "backward", 0, 0.1),
    by_f("mtcars", motor, "stepwise", 0.15, 0.15), by_f("mtcars", motor, "backward", 0, 0.05)
  )
), "course.json", digits = NA, auto_unbox = TRUE, null = "null")
