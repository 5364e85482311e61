"""The terminal app, which plain `atlas` opens. Only this package imports Textual.

No text from a model, a tool or the repository reaches a widget as a string, which Textual would
read as markup. It goes through `atlasd.tui.look` and arrives as a Rich `Text`.
"""
