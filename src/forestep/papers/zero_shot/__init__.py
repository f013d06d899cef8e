"""Sener & Yao 2019, Zero-Shot Anticipation for Instructional Activities."""
