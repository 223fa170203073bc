"""The hot loops. Each runs interpreted on memoryviews or compiled by Numba, with one result.

So kernels never allocate, and keep their integers within 63 bits. Numba compiles a function
once for each width of integer that it is given; `+ 0` widens an array's item to avoid that.
"""
