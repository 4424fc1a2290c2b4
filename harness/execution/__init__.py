"""Makes a case's call on one side, and records what came of it. It judges nothing."""
