"""One call of a Provider as several requests: its pages, its retries, and its waits for `rate`."""
