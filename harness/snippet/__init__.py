"""A user's few lines, or `watch`'s findings -> failed cases of a spec, which triage can vary."""
