"""What every layer shares: results, notes, options, limits and output files."""
