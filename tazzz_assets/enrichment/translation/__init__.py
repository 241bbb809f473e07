"""Translation of cars and spec sheets: terms by the glossary, prose by a language model."""
