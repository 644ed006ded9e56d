"""Every model on a device, against the processor."""
