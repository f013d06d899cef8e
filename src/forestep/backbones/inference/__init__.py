"""Runs the backbones' layers straight from their files, in the quickest arithmetic that the machine has.

Importing transformers takes longer than analysing a short video, and its models cannot run in 8 bits on a CPU. The
tests hold these to its answers.
"""
