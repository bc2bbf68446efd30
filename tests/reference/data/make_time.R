# Writes the public data on time that AER ships: a quarterly series, and the tutorial's panel.
# Run it from this folder.
data(USMacroG, package = "AER")
data(Guns, package = "AER")
save <- function(data, path) write.csv(data, path, row.names = FALSE, quote = FALSE, na = "")

macro <- as.data.frame(USMacroG)[c("consumption", "dpi", "tbill", "unemp", "population")]
date <- seq(as.Date("1950-01-01"), by = "quarter", length.out = nrow(macro))
save(cbind(date, quarter = seq_along(date), macro), "macro.csv")

year <- as.integer(as.character(Guns$year))
law <- as.integer(Guns$law == "yes")
adopted <- ave(ifelse(law == 1, year, Inf), Guns$state, FUN = min)
laws <- data.frame(
  state = Guns$state, year, violent = Guns$violent, prisoners = Guns$prisoners,
  income = round(Guns$income), law, adopted = ifelse(is.finite(adopted), adopted, NA)
)
save(laws, "../../../examples/crime.csv")
