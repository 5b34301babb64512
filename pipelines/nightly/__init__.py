"""The nightly pass, which keeps memory small, current and free of contradictions."""
