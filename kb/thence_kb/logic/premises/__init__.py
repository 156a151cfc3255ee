"""What a proof may start from: a knowledge base's sentences, and its Prolog facts and pure rules."""
