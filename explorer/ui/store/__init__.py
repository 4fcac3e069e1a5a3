"""What is kept on disk: trained models for good, and scratch files for the time being."""
