"""Stand-ins for GitHub and Jenkins on loopback, for `rehearse`, `demo`, tests and benchmarks."""
