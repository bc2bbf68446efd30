"""Powers and logs that straighten a fit."""
