"""One file for each rule. Each registers itself with a decorator from `registry`, and the checker loads them all."""
