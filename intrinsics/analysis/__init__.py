"""Facts that follow from forms: formulas for layouts, portable multiplies, and descriptions."""
