"""Where the engines meet: rules that call the others, rules that give evidence, and one explanation."""
