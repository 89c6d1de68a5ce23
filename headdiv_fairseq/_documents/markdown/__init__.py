"""Markdown and MDX: CommonMark with GitHub's extensions, and what site generators add to it."""
