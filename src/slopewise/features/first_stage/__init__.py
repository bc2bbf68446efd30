"""The first stage of a fit with instruments, and the tests of those instruments."""
