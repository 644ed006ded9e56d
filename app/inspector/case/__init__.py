"""One labelled query, or one answer of the Search tab, and what the network computed for it."""
