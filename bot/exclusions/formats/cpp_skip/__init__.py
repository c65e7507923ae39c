"""Skips in the body of a C++, CUDA or HIP test."""
