"""What a report concludes from a fit: which claims hold, and the numbers behind them."""
