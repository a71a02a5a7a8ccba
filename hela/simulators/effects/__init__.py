"""Effects, one a file. `hela.simulators.methods` registers them."""
