"""A codemod that ends PyTorch's "Expected all tensors to be on the same device".

The names in `__all__` are the whole public interface; every submodule is internal.
"""

__version__ = "0.1.0"
