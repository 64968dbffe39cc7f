"""Questions that are asked again on newer data, with no model."""
