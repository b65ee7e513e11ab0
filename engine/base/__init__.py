"""What every other room builds on: values, errors, limits, masking, text, YAML and threads. It knows no graphs."""
