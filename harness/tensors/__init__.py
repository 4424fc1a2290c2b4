"""Operands as tensors: their values, their guarded buffers, and the way back to the CPU."""
