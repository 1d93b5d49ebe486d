"""Files with a prediction for each sample, whatever their task: finding and reading them."""
