"""Carina compiles quantised TFLite models for Arm's Ethos-U55 and Ethos-U65."""
