# Writes the public panels that plm ships. Run it from this folder.
data(EmplUK, package = "plm")
data(Produc, package = "plm")
save <- function(data, name) write.csv(data, paste0(name, ".csv"), row.names = FALSE, quote = FALSE, na = "")

save(EmplUK, "firms")
save(Produc[c("state", "year", "region", "pcap", "pc", "gsp", "emp", "unemp")], "states")

# The same firms with gaps, missing values, and singletons that appear only once others have gone.
set.seed(1)
gaps <- EmplUK[runif(nrow(EmplUK)) < 0.42, ]
gaps$wage[sample(nrow(gaps), 12)] <- NA
gaps$sector[sample(nrow(gaps), 4)] <- NA
save(gaps[sample(nrow(gaps)), ], "gaps")
