"""A script that fails -> the first commit, release or nightly of torch under which it does."""
