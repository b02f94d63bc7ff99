"""How the networks encode times, and the decoders that draw them."""
