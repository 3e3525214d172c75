"""Results in other tools' forms: badges, CSV, Markdown, model cards, feeds and downloads."""
