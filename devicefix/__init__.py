"""A codemod that ends PyTorch's "Expected all tensors to be on the same device"."""
