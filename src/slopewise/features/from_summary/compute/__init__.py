"""From summary statistics to the moments that rows would have given."""
