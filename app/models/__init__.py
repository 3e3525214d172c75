"""Models: their pages, and what the Hub says about them."""
