"""Fusion ART and gradient fields.

After Tan, Carpenter and Grossberg (2007), "Intelligence through interaction", and Subagdja and
Tan (2009), "A self-organizing neural network architecture for intentional planning agents".
"""
