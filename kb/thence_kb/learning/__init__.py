"""Learning from data: networks, naive Bayes, trees, tied parameters and hypotheses."""
