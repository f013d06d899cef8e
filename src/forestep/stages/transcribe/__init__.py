"""What is said in a video, and what is written on its screen."""
