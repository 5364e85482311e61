"""Reading source code with tree-sitter."""
