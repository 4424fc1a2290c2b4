"""When a bug strikes: a rule that is fitted to the outcomes, and then tested with new cases."""
