"""What a person may change in a job's document, and the way back."""
