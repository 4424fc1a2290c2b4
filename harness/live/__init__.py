"""A live ATen call, as it happens in a program, made into an experiment for the judge."""
