"""Finding out why a model answered as it did."""
