"""Which x gave a new y, on a calibration curve."""
