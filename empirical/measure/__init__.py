"""From captured layers to the sums of `Measurements`, batch by batch."""
