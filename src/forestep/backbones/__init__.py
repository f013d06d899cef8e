"""The pretrained models, one file for each job."""
