# Writes the public data with instruments that AER ships. Run it from this folder.
data(CigarettesSW, package = "AER")
data(PSID1976, package = "AER")
save <- function(data, name) write.csv(data, paste0(name, ".csv"), row.names = FALSE, quote = FALSE, na = "")

save(with(CigarettesSW, data.frame(
  state, year, packs, population,
  price = signif(price / cpi, 7), income = signif(income / population / cpi, 7),
  excise = signif(tax / cpi, 7), sales_tax = signif((taxs - tax) / cpi, 7)
)), "cigarettes")

# A woman who did not work has no wage.
PSID1976$wage[PSID1976$participation == "no"] <- NA
kept <- c("wage", "hours", "education", "experience", "age", "city", "youngkids", "meducation", "feducation", "heducation")
save(PSID1976[1:440, kept], "mroz")
