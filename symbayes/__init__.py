"""symbayes derives Bayes factors and proves their digits."""
