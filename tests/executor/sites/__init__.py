"""The places where the conformance suite runs trials, one module each."""
