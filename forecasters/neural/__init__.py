"""Neural forecasters. All architectures share one preprocessing pipeline and one trainer."""
