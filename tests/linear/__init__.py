"""What is particular to the Winnows and the linear perceptrons."""
