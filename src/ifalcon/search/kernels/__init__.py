"""The hot loops. Each runs interpreted on memoryviews or compiled by Numba, with one result.

So kernels never allocate, and keep their integers within 63 bits.
"""
