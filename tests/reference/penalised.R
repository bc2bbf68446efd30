# Rscript penalised.R > penalised.json. The conversions are those of docs/matching.md.
library(glmnet)
homes <- read.csv("../../examples/boston.csv")
x <- as.matrix(homes[names(homes) != "MEDV"])
y <- homes$MEDV
s <- sqrt(mean((y - mean(y))^2))
penalty <- 0.2
by_glmnet <- function(l1_ratio) {
  lambda <- penalty * (l1_ratio + (1 - l1_ratio) * s)
  fit <- glmnet(x, y, alpha = penalty * l1_ratio / lambda, lambda = lambda, thresh = 1e-24)
  list(l1_ratio = l1_ratio, params = as.vector(coef(fit)))
}
by_mass <- list(l1_ratio = 0, params = unname(coef(MASS::lm.ridge(y ~ x, lambda = length(y) * penalty))))
fits <- c(lapply(c(0, 0.5, 1), by_glmnet), list(by_mass))
cat(jsonlite::toJSON(list(penalty = penalty, fits = fits), digits = NA, auto_unbox = TRUE), "\n")
