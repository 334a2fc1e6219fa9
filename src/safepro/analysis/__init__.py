"""Statistics: frames in, frames out. Rates are unrounded percentages, and what is undefined is NaN."""
