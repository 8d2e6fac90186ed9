"""From bytes to text blocks: the one parse and the one walk, and what follows from them without any model."""
