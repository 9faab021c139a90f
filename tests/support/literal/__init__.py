"""The papers' equations as they are printed. Benchmarks race them, and tests require equal outputs."""
