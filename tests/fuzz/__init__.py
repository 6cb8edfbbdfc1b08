"""The libFuzzer targets' seeds, and running them."""
