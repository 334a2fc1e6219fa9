"""Computes statistics from data frames. Rates are unrounded percentages, and undefined values are NaN."""
