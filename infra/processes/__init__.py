"""Starting and supervising the product's processes."""
