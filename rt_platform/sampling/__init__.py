"""Running any Stan program: toolchain, compile cache, chains and the diagnostics gate."""
