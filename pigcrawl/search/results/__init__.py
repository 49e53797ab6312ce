"""Result rows, with snippets and highlights."""
