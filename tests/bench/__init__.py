"""The benchmark: symd beside its peers, as whole processes, in one run."""
