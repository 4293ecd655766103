"""Finding and running ptxas and LLVM's tools."""
